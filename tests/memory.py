"""The memory that this process holds, on Linux."""

import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path


def host_megabytes():
    gc.collect()
    return int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


def gpu_megabytes():
    if "cupy" not in sys.modules or not shutil.which("nvidia-smi"):
        return 0
    query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
    held = dict(line.split(", ") for line in subprocess.check_output(query, text=True).splitlines())
    # In a container the driver knows this process by another number; then only CuPy's share is seen.
    return float(
        held.get(str(os.getpid()), sys.modules["cupy"].get_default_memory_pool().total_bytes() / 2**20)
    )
