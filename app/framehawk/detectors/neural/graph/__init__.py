"""Rewrites of ONNX graphs that make a user's export fast: fixed shapes, other shapes, other precisions."""
