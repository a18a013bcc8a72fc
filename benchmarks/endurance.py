"""Runs 100,000 frames with tracking, counting and three outputs, and prints the memory on the way.

python benchmarks/endurance.py [DEVICE [WIDTHxHEIGHT]]

From 1280x720, a GPU decodes the frames too.
"""

import sys
import tempfile
from pathlib import Path

import av
import kernels_only  # noqa: F401
from looped import write_looped

import framehawk
from framehawk.bundled import bundled

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from memory import gpu_megabytes, host_megabytes

FRAMES = 100_000

with tempfile.TemporaryDirectory() as folder, av.open(str(bundled("assets") / "faces.avi")) as demo:
    clip = f"{folder}/long.mp4"
    size_wh = tuple(map(int, sys.argv[2].split("x"))) if len(sys.argv) > 2 else (160, 120)
    write_looped(clip, demo.decode(video=0), size_wh, FRAMES // 180 + 1)
    outputs = [f"{folder}/out.{suffix}" for suffix in ("jsonl", "csv", "json")]
    device = sys.argv[1] if len(sys.argv) > 1 else "auto"
    for result in framehawk.run(
        clip, device=device, frames=FRAMES, scale=160 / size_wh[0], line="40,0,40,120", output=outputs
    ):
        if (done := result.frame.index + 1) % (FRAMES // 10) == 0:
            memory = f"host {host_megabytes():.0f} MB, GPU {gpu_megabytes():.0f} MB"
            print(f"{done} frames on {result.device}: {memory}", flush=True)
