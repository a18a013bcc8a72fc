"""Clips whose frames show their own number, and an engine that reads it and can be held up."""

import threading
import time
import weakref
from collections import defaultdict

import av
import numpy as np

from framehawk.detections import Detections
from framehawk.devices import Availability
from framehawk.project.specs.cascade import NEIGHBOURS
from framehawk.record import Record, Timings
from framehawk.result import Result, Seen
from framehawk.view import view_of

LONG = 120  # seconds: enough to compile the kernels on a busy machine
FRAMES = 100
BITS = 8
NO_GPU = "no NVIDIA GPU was found"


def numbered_image(number, size_wh=(320, 240)):
    """The number is in the stripes of the top half; the bottom half is a fine pattern."""
    width, height = size_wh
    bits = number >> (np.arange(width) * BITS // width) & 1
    image = np.empty((height, width, 3), np.uint8)
    image[:] = np.where(bits, 220, 40)[:, None]
    image[height // 2 :] = np.where(np.arange(width) // 4 % 2, 220, 40)[:, None]
    return image


def number_in(image):
    height, width = image.shape[:2]
    stripes = image[height // 4, (np.arange(BITS) * 2 + 1) * width // (2 * BITS), 0]
    return int(((stripes > 128) << np.arange(BITS)).sum())


def write_clip(path, frames, fps=100, first=0):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", fps, options={"preset": "veryfast", "g": "25", "bf": "2"})
        stream.codec_context.width, stream.codec_context.height = 320, 240
        for number in range(first, first + frames):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(numbered_image(number), "bgr24")))
        container.mux(stream.encode(None))
    return str(path)


def numbers_in_clip(path):
    with av.open(str(path)) as container:
        return [number_in(frame.to_ndarray(format="bgr24")) for frame in container.decode(video=0)]


def wait_until(condition, idle=lambda: time.sleep(0.002)):
    deadline = time.monotonic() + LONG
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        idle()
    return value


def our_threads():
    """Without the kernels' shared pool, which lasts as long as the process."""
    names = {thread.name for thread in threading.enumerate()}
    return {name for name in names if name.startswith("framehawk") and "kernel" not in name}


def _open_gate():
    gate = threading.Event()
    gate.set()
    return gate


def _numbered_box(image):
    number = number_in(image)
    box = np.array([[20 + 2 * number, 150, 60, 60]])
    return Detections.of_one_class(box, np.array([number]), "<b>thing</b>", NEIGHBOURS)


class Engines:
    """Stands in for the engines. Its one box has the frame's number as its score, and moves with it."""

    def __init__(self, monkeypatch):
        self.usable = {"cpu"}
        self.gates = defaultdict(_open_gate)  # clear one to hold that device up
        self.faults = {}
        self.calls = defaultdict(int)
        self.opened = []  # weak references to the engines
        self.held = False
        self.delay = 0.0
        self.masks = False
        self.find = _numbered_box
        monkeypatch.setattr("framehawk.playback.devices.availability", self.availability)
        monkeypatch.setattr("framehawk.engine.scheduler.open_engine", self.engine)

    def engine(self, device):
        self.opened.append(weakref.ref(engine := _Engine(self, device)))
        return engine

    def availability(self, device):
        return Availability(device in self.usable, NO_GPU)

    def release(self):
        for gate in list(self.gates.values()):
            gate.set()


class _Engine:
    def __init__(self, engines, device):
        self._engines, self.device = engines, "cpu" if device == "auto" else device

    def load(self, passes):
        pass

    def process(self, frames, passes, spins, keep_seen, *_):
        return [
            self._process(frame, passes, spin, keep_seen) for frame, spin in zip(frames, spins, strict=True)
        ]

    def _process(self, frame, passes, spin, keep_seen):
        engines = self._engines
        engines.calls[self.device] += 1
        engines.held = not engines.gates[self.device].is_set()
        assert engines.gates[self.device].wait(LONG)
        time.sleep(engines.delay)
        if fault := engines.faults.get(self.device):
            raise fault
        found = engines.find(frame.image)
        if engines.masks:
            mask = np.zeros((1, 28, 28), np.float32)
            mask[:, :14] = 1
            found = found.changed(box_masks=mask)
        view = view_of(frame.picture, passes, passes[0].search, spin)
        seen = Seen(np.full(view.output_wh[::-1], 128, np.uint8), view) if keep_seen else None
        by_pass = (found,) * len(passes)
        detections = Detections.joined([found for each in passes if each.report])
        place = frame.source, frame.index, frame.time, frame.picture.size_wh
        capped, timings = (False,) * len(passes), Timings(0, 0.001, 0.004)
        record = Record(*place, by_pass, capped, detections, self.device, spin, False, timings)
        return Result(frame, record, seen)
