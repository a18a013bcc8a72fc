"""Runs a project to its end."""
