"""The results dock: a table, charts and the events."""
