"""Export, quantize, compare and score Mask R-CNN models."""
