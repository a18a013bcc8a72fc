"""Launches every GPU kernel at odd sizes, for compute-sanitizer, and fails if one was left out.

compute-sanitizer --tool memcheck --kernel-name 'regex=^_[a-z]' python benchmarks/every_kernel.py

The filter leaves out ONNX Runtime's kernels. Likewise with --tool racecheck.
"""

import re
import sys
import tempfile
from pathlib import Path

import cupy
import cv2
import kernels_only  # noqa: F401
import numpy as np

import framehawk
from framehawk.detectors.cascade import formulas
from framehawk.detectors.neural.onestage.gpu import filter_lines
from framehawk.detectors.neural.onestage.rules import triangle_filter
from framehawk.devices import launch as launcher
from framehawk.devices import strips
from framehawk.devices.base import GpuPlane
from framehawk.devices.gpu import GpuDevice
from framehawk.devices.specialised.code_file import wait_for_background
from framehawk.devices.specialised.gpu import Specialised
from framehawk.engine.engine import Engine
from framehawk.sources import open_source

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from cascade_files import random_cascade
from footage import FACES, PEDESTRIANS, as_frame, bgr_frame, process
from small_yolo import SmallYolo, export

cupy.cuda.set_allocator(None)  # a pool would hide an access just past an array
launched, launch = set(), launcher._launch
launcher._launch = lambda function, *rest: (launched.add(function.__name__), launch(function, *rest))
step = Specialised.step
Specialised.step = lambda kernel, *rest: (launched.add(kernel.name), step(kernel, *rest))[1]

engine = Engine("gpu")
faces = cv2.resize(bgr_frame(FACES), (151, 113), interpolation=cv2.INTER_AREA)
walkers = bgr_frame(PEDESTRIANS, 50)[331:548, 141:312]
formulas.WORTH_COMPILING, strips.STRIP_BYTES = 1, 5000
for name in ("haarcascade_frontalface_default", "haarcascade_eye_tree_eyeglasses", "lbpcascade_frontalface"):
    for _ in range(3):  # with an empty cache: general, general while it compiles, and specialised
        process(engine, as_frame(faces), cascade=name, scale_factor=1.3)
        wait_for_background()
    framehawk.CascadeClassifier(name, "gpu").detectMultiScale(faces[..., 1], 1.3)
with tempfile.TemporaryDirectory() as folder:
    large = random_cascade(
        Path(folder), np.random.default_rng(0), (111, 93), lbp=False, trees=True, tilted=True
    )
    process(engine, as_frame(walkers), cascade=large, scale_factor=1.3)
turned = {"angles": "10:50:20", "scale": 0.37, "resize": "pyramid", "blur": 9}
process(engine, as_frame(faces), normalize="equalize", **turned)
process(engine, as_frame(faces[..., 0].astype(np.uint16) << 4), normalize="stretch", max_size=30)
for stride in (8, 12):
    process(engine, as_frame(walkers), detector="hog", stride=stride, scale_factor=1.3)
floats = cupy.asarray(faces, np.float32)
framehawk.blur(framehawk.resize(floats, (37, 1), mode="corners"), 3)
# racecheck itself fails on cuDNN's fp16 kernels.
masks = {"detector": "maskrcnn", "confidence": 0.05, "input_size": 321, "precision": "fp32"}
with open_source(str(PEDESTRIANS)) as source:
    for frame in (next(source.frames()), as_frame(walkers)):
        assert process(engine, frame, **masks).detections
with tempfile.TemporaryDirectory() as folder:
    yolo = export(SmallYolo(masks=True), f"{folder}/yolo.onnx")
    assert process(engine, as_frame(walkers), model=yolo, precision="fp32", confidence=0.05).detections
lines, narrow = cupy.zeros((2, 37, 151), np.uint8), cupy.empty((2, 61, 37), np.uint8)
filter_lines(lines, *map(cupy.asarray, triangle_filter(151, 61)), narrow.transpose(0, 2, 1))
device = GpuDevice()
device.send(GpuPlane(lines[1, -1].data.ptr, (76, 37), (2, -151)), inbox := device.inbox((76, 37), np.uint8))
device.flush()
device.wait()

sources = (file.read_text() for file in Path(framehawk.__file__).parent.rglob("*.py"))
kernels = {name for text in sources for name in re.findall(r"@rawkernel\s+def (\w+)", text)}
print(f"Launched {len(launched)} of {len(kernels)} kernels.")
sys.exit(f"Left out: {kernels - launched}" if kernels - launched else 0)
