"""Haar and LBP cascades, with exactly the boxes of OpenCV's CPU detector."""
