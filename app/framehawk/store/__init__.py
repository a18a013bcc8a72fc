"""A stored analysis: one source's records in SQLite, without pixels. docs/analyses.md has the format."""
