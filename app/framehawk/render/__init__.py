"""The only code that paints on a frame: covers, and the marks that the window and the outputs share."""
