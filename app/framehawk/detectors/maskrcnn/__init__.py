"""Mask R-CNN: dense layers in ONNX Runtime, and our own kernels between them."""
