"""A run that a person steers: it plays, pauses and seeks, while its project and device change."""
