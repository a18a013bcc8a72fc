"""The side of the window: the settings, and the plot of times."""
