"""Kernels that are compiled for one model, with its tables as constants."""
