"""A stored analysis: one source's records in SQLite, without pixels. docs/formats.md has the format."""
