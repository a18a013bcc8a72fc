"""Reviewing what is hidden: the gallery, drawn covers and the moments to check."""
