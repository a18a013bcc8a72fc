"""Files, images, cameras and streams."""
