"""Train the small Mask R-CNN on a COCO-format dataset, within a time budget."""

import math
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import torch

from framehawk.claims import check_target, protect
from framehawk.errors import DeviceError, ModelError, UsageError
from framehawk.training.architecture import MAX_SIZE, MIN_SIZE, build_model, load_backbone
from framehawk.training.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from framehawk.training.dataset import find_annotations, read_dataset
from framehawk.training.learner import Learner
from framehawk.training.pool import Pool

_REPORT_SECONDS = 1.0
_SAVE_SECONDS = 60.0
_INPUT_SIZES = (128, 2048)
_GPU_BYTES_PER_SCENE_PIXEL = 2000  # a generous estimate, which leaves room for the pool of photos
_LARGEST_DEFAULT_BATCH = 32
_CPU_BATCH = 4


@dataclass(frozen=True)
class Progress:
    step: int  # counts earlier runs too
    fraction: float  # of the schedule; 1 when training is complete
    seconds: float  # since this run began
    loss: float  # the mean since the previous report
    device: str  # "cpu" or "gpu"


def train(
    *,
    dataset: Path,
    output: Path,
    minutes: float = 10.0,
    steps: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    images: Path | None = None,
    backbone: Path | None = None,
    input_size: int | None = None,
    batch_size: int | None = None,
    device: str = "auto",
    seed: int = 0,
    progress: Callable[[Progress], None] | None = None,
) -> Progress:
    """Train until `minutes` have passed, saving to `output` every minute, at the end and on an interrupt.

    `dataset` is a COCO annotations file or its folder; `images` is where its photos are, if not nearby.
    The schedule fills the time, unless `steps` gives its length: then it may span several runs.
    `resume` continues from `output`; if that schedule was complete, a new one starts from its weights.
    `backbone` is a ResNet-18 safetensors file, in place of the download. `input_size` is the long side
    that frames are resized to. `device` is auto, cpu or gpu. `progress` is called about once a second.
    """
    began = time.monotonic()
    _check_options(minutes, steps, input_size, batch_size)
    check_target(output, resume or overwrite, find_annotations(dataset), backbone)
    torch_device = _choose_device(device)
    torch.manual_seed(seed)
    data = read_dataset(dataset, images)
    protect((photo.path for photo in data.photos), [output])
    start = _resumed(output, data.labels, input_size) if resume else _fresh(data.labels, input_size, backbone)
    torch.manual_seed(seed + start.step)  # a resumed run must not replay the same scenes
    input_size = start.model.transform.max_size
    batch_size = batch_size or _default_batch_size(torch_device, input_size)
    try:
        with closing(Pool(data.photos, input_size, torch_device, seed + start.step)) as pool:
            pool.fill()
            learner = Learner(start.model, pool.slots, batch_size)
            schedule = _Schedule(start, steps, began + minutes * 60)
            return _learn(learner, pool, batch_size, schedule, output, began, progress)
    except torch.OutOfMemoryError as error:
        raise DeviceError(
            f"A batch of {batch_size} does not fit in GPU memory. Use a smaller one."
        ) from error


class _Schedule:
    def __init__(self, start: Checkpoint, steps: int | None, deadline: float) -> None:
        self.start = start
        self._steps = steps
        self._first_fraction = start.fraction if start.fraction < 1 else 0.0
        self._opened = time.monotonic()
        self._deadline = deadline
        if deadline <= self._opened:
            raise UsageError("Loading the dataset took the whole time budget. Allow more minutes.")

    def fraction(self, step: int) -> float:
        if self._steps:
            done = (round(self._first_fraction * self._steps) + step - self.start.step) / self._steps
        else:
            spent = (time.monotonic() - self._opened) / (self._deadline - self._opened)
            done = self._first_fraction + (1 - self._first_fraction) * spent
        return min(done, 1.0)

    def out_of_time(self) -> bool:
        return time.monotonic() >= self._deadline


def _learn(
    learner: Learner,
    pool: Pool,
    batch_size: int,
    schedule: _Schedule,
    output: Path,
    began: float,
    progress: Callable[[Progress], None] | None,
) -> Progress:
    step = schedule.start.step
    device = "gpu" if pool.slots.pixels.is_cuda else "cpu"

    def save() -> None:
        if not all(value.isfinite().all() for value in learner.average.state_dict().values()):
            raise ModelError(
                f"Training diverged by step {step}. Resume from the last save with another seed."
            )
        write_checkpoint(
            output, Checkpoint(learner.average, schedule.start.labels, step, schedule.fraction(step))
        )

    losses = []
    reported = saved = time.monotonic()
    try:
        while True:
            losses.append(learner.step(schedule.fraction(step)))
            step += 1
            pool.refresh(max(1, batch_size // 4))
            finished = schedule.out_of_time() or schedule.fraction(step) >= 1
            if finished or time.monotonic() - reported >= _REPORT_SECONDS:
                loss = torch.stack(losses).mean().item()
                losses, reported = [], time.monotonic()
                report = Progress(step, schedule.fraction(step), reported - began, loss, device)
                if progress:
                    progress(report)
                if finished:
                    return report
                if reported - saved >= _SAVE_SECONDS or not math.isfinite(loss):
                    save()
                    saved = reported
    finally:
        if step > schedule.start.step:
            save()


def _check_options(minutes: float, steps: int | None, input_size: int | None, batch_size: int | None) -> None:
    for name, value in (("time budget", minutes), ("number of steps", steps), ("batch size", batch_size)):
        if value is not None and not 0 < value < math.inf:
            raise UsageError(f"The {name} must be above zero, not {value}.")
    if input_size is not None and not _INPUT_SIZES[0] <= input_size <= _INPUT_SIZES[1]:
        raise UsageError(
            f"The input size must be from {_INPUT_SIZES[0]} to {_INPUT_SIZES[1]}, not {input_size}."
        )


def _choose_device(name: str) -> torch.device:
    if name not in ("auto", "cpu", "gpu"):
        raise UsageError(f"Training runs on auto, cpu or gpu, not {name}.")
    if name != "cpu" and torch.cuda.is_available():
        return torch.device("cuda")
    if name == "gpu":
        raise DeviceError("PyTorch finds no GPU. Install a CUDA build of PyTorch and an NVIDIA driver.")
    return torch.device("cpu")


def _default_batch_size(device: torch.device, input_size: int) -> int:
    if device.type == "cpu":
        return _CPU_BATCH
    fitting = torch.cuda.mem_get_info(device)[0] // (_GPU_BYTES_PER_SCENE_PIXEL * input_size**2)
    return max(2, min(_LARGEST_DEFAULT_BATCH, fitting))


def _fresh(labels: list[str], input_size: int | None, backbone: Path | None) -> Checkpoint:
    max_size = input_size or MAX_SIZE
    model = build_model(len(labels), min_size=round(max_size * MIN_SIZE / MAX_SIZE), max_size=max_size)
    load_backbone(model, backbone)
    # Nearly every anchor is background; starting there keeps the first gradients small.
    torch.nn.init.constant_(model.rpn.head.cls_logits.bias, -4.6)
    for layer in model.roi_heads.box_predictor.children():
        torch.nn.init.normal_(layer.weight, std=0.005)
    torch.nn.init.normal_(model.roi_heads.mask_predictor.mask_fcn_logits.weight, std=0.01)
    return Checkpoint(model, labels)


def _resumed(path: Path, labels: list[str], input_size: int | None) -> Checkpoint:
    start = read_checkpoint(path)
    if start.labels != labels:
        raise UsageError(
            f"{path} was trained for {', '.join(start.labels)}, but the dataset has {', '.join(labels)}. "
            "Train a new checkpoint instead."
        )
    if input_size not in (None, start.model.transform.max_size):
        raise UsageError(
            f"{path} has the input size {start.model.transform.max_size}. Resume with that size."
        )
    return start
