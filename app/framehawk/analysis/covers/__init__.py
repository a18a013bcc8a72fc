"""Plans what to hide in each frame, from records alone."""
