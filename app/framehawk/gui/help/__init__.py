"""The Help menu: the keys, a short guide, and the version."""
