"""From the events of one or more recordings to counts by interval, on the wall clock."""
