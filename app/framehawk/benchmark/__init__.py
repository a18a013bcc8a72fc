"""`--benchmark`: every available device, and plain OpenCV, on the same frames."""
