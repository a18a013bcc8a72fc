"""A person's review of the planned covers: the tracks to choose from, the moments to check, the edits."""
