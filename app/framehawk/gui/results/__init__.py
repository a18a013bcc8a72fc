"""Whole files: their analysis, their results, and runs in the background."""
