"""What the window needs to review an analysis, without Qt."""
