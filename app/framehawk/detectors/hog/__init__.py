"""Histograms of oriented gradients with a linear SVM, as `cv2.HOGDescriptor` computes them."""
