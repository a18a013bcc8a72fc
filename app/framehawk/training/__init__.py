"""Training the small Mask R-CNN. All modules but `dataset` need the `train` extra."""
