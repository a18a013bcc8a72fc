"""What is made of a source's detections over time: tracks, counts and planned covers. It sees no pixels."""
