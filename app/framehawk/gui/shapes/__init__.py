"""Lines, zones and covers: drawing, changing and remembering them."""
