"""Imported by what times Framehawk, so that it never times the stand-in for a kernel that still compiles."""

import os

os.environ["FRAMEHAWK_WAIT_FOR_KERNELS"] = "1"
