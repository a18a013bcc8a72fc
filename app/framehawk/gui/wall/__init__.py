"""Several live sources at once."""
