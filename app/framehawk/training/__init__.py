"""Training the small Mask R-CNN. Every module here needs the `train` extra."""
