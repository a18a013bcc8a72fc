"""The memory that this process holds, on Linux."""

import gc
import sys
from pathlib import Path


def host_megabytes():
    gc.collect()
    return int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


def gpu_megabytes():
    """What CuPy's pool holds, in use or spare."""
    cupy = sys.modules.get("cupy")
    return cupy.get_default_memory_pool().total_bytes() / 2**20 if cupy else 0
