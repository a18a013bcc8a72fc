"""Takes frames to their detections: on the caller's thread, or through a device's scheduler."""
