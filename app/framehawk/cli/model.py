"""The `framehawk-model` command. Each subcommand imports what it needs, so that `--help` is quick."""

import math
import sys
from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Literal

import typer
from rich.console import Console
from rich.progress import Progress, track
from typer import Argument, Option

from framehawk.claims import check_target, locked
from framehawk.cli.status import DONE, INTERRUPTED, status_of
from framehawk.errors import FramehawkError, UsageError
from framehawk.settings import Settings
from framehawk.settings.kinds import numbers
from framehawk.wording import counted

app = typer.Typer(
    help="Export, quantize, train and evaluate Mask R-CNN models for Framehawk.",
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Output = Annotated[Path, Option("--output", "-o", help="The file to write.")]
Force = Annotated[bool, Option("--force", help="Replace the output if it exists.")]
Labels = Annotated[Path | None, Option(help="The class names, one on each line.")]
Images = Annotated[Path | None, Option(help="The folder of images, if it is not beside the annotations.")]


@app.command()
def export(
    checkpoint: Annotated[str, Argument(help="A checkpoint file, or torchvision's coco-v1 or coco-v2.")],
    output: Output,
    labels: Labels = None,
    precision: Annotated[Literal["fp32", "fp16"], Option(help="Of the stored weights.")] = "fp32",
    check: Annotated[str | None, Option(metavar="VIDEO", help="Compare with torchvision on this.")] = None,
    anchor_sizes: Annotated[str | None, Option(help="As trained, such as 32,64,128,256,512.")] = None,
    anchor_ratios: Annotated[str | None, Option(help="As trained, such as 0.5,1,2.")] = None,
    min_size: Annotated[int | None, Option(min=32, max=4096, help="The input's short side.")] = None,
    max_size: Annotated[int | None, Option(min=32, max=4096, help="The limit of its long side.")] = None,
    force: Force = False,
) -> None:
    """Convert a torchvision Mask R-CNN, or one from train, to a file for --model."""
    _need_torch("export")
    from framehawk.detectors.maskrcnn.labels import read_labels
    from framehawk.modeltools import checkpoints
    from framehawk.modeltools.export import export as write

    check_target(output, force, checkpoint, labels, check)
    sizes, ratios = _positive(anchor_sizes, "--anchor-sizes"), _positive(anchor_ratios, "--anchor-ratios")
    geometry = checkpoints.Geometry(sizes, ratios, min_size, max_size)
    model, own_labels, is_known = checkpoints.load_module(checkpoint, geometry)
    classes = model.roi_heads.box_predictor.cls_score.out_features - 1
    names = read_labels(labels, classes) if labels else own_labels
    with locked(output):
        agreement = write(model, output, labels=names, precision=precision, check=check, force=force)
    print(f"Wrote {output}: {counted(classes, 'class')}, {precision}, {output.stat().st_size / 1e6:.1f} MB.")
    if not is_known:
        anchors, transform = model.rpn.anchor_generator, model.transform
        print(
            f"A checkpoint does not record these, and they must be as in training: --anchor-sizes "
            f"{','.join(f'{size:g}' for level in anchors.sizes for size in level)} --anchor-ratios "
            f"{','.join(f'{ratio:g}' for ratio in anchors.aspect_ratios[0])} "
            f"--min-size {transform.min_size[-1]} --max-size {transform.max_size}"
        )
    if agreement:
        print(f"Agreement with torchvision: {agreement}.")


@app.command()
def quantize(
    model: Annotated[str, Argument(help="A file from export, or person.")],
    video: Annotated[str, Argument(help="Footage like that which the model will see.")],
    output: Output,
    frames: Annotated[int, Option(min=1, max=200, help="How many frames to calibrate on.")] = 32,
    force: Force = False,
) -> None:
    """Make an int8 copy for the CPU and TensorRT, and print its speed and agreement."""
    from framehawk.modeltools.quantize import quantize as write

    with locked(output):
        report = write(model, video, output, frames, force)
    print(f"Wrote {output}: int8, {output.stat().st_size / 1e6:.1f} MB.\n{report}")


@app.command()
def train(
    dataset: Annotated[Path, Argument(help="A COCO-format annotations file, or its folder.")],
    output: Output,
    minutes: Annotated[float, Option(help="The time budget of this run.")] = 10,
    steps: Annotated[int | None, Option(help="The schedule's length, if it spans several runs.")] = None,
    resume: Annotated[bool, Option("--resume", help="Continue from the output checkpoint.")] = False,
    images: Images = None,
    backbone: Annotated[Path | None, Option(help="ResNet-18 safetensors, in place of the download.")] = None,
    input_size: Annotated[int | None, Option(help="The longest side that the network sees.")] = None,
    batch: Annotated[int | None, Option(help="Scenes in each step.")] = None,
    device: Literal["auto", "cpu", "gpu"] = "auto",
    seed: int = 0,
    force: Force = False,
) -> None:
    """Train the small Mask R-CNN on your own classes, to a checkpoint for export."""
    _need_torch("train")
    from framehawk.training.train import train as learn

    with locked(output), Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Loading", total=1)
        last = learn(
            dataset=dataset,
            output=output,
            minutes=minutes,
            steps=steps,
            resume=resume,
            overwrite=force,
            images=images,
            backbone=backbone,
            input_size=input_size,
            batch_size=batch,
            device=device,
            seed=seed,
            progress=lambda now: bar.update(
                task, completed=now.fraction, description=f"Step {now.step}, loss {now.loss:.3f}"
            ),
        )
    advice = "Convert it with framehawk-model export." if last.fraction >= 1 else "Continue with --resume."
    print(
        f"Wrote {output}: step {last.step} on {last.device}, {last.fraction:.0%} of the schedule, "
        f"loss {last.loss:.3f}. {advice}"
    )


@app.command()
def evaluate(
    model: Annotated[str, Argument(help="person, coco or a model file.")],
    annotations: Annotated[Path, Argument(help="A COCO-format annotations file with masks.")],
    images: Images = None,
    labels: Labels = None,
    device: Literal["auto", "cpu", "gpu", "opencv-cuda"] = "auto",
    precision: Literal["auto", "fp32", "fp16", "int8"] = "auto",
    input_size: Annotated[int | None, Option(help="The longest side that the network sees.")] = None,
    tensorrt: Annotated[bool, Option("--tensorrt", help="Run through TensorRT.")] = False,
) -> None:
    """Print COCO's box and mask metrics."""
    from framehawk.modeltools.evaluate import evaluate as score

    settings = Settings.from_options(
        model=model,
        labels=labels,
        device=device,
        precision=precision,
        input_size=input_size,
        tensorrt=tensorrt,
    )
    bar = partial(track, description="Scoring", console=Console(stderr=True), transient=True)
    print(score(settings, annotations, images, bar))


def _need_torch(command: str) -> None:
    if not all(map(find_spec, ("torch", "torchvision", "safetensors"))):
        raise FramehawkError(
            f"{command} needs PyTorch. Install Framehawk with its train extra: pip install '.[train]'"
        )


def _positive(text: str | None, flag: str) -> tuple[float, ...] | None:
    values = None if text is None else numbers(text, ",")
    if values and not all(0 < value < math.inf for value in values):
        raise UsageError(f"{flag} takes numbers above zero, separated by commas, not {text!r}.")
    return values


def _refuse_repeats(words: Sequence[str]) -> None:
    """Typer would keep only the last value."""
    flags = [
        "--output" if word.startswith("-o") else word.partition("=")[0]
        for word in takewhile(lambda word: word != "--", words)
        if word.startswith(("--", "-o"))
    ]
    for flag in flags:
        if flags.count(flag) > 1:
            raise UsageError(f"{flag} is given more than once; keep one.")


def main(words: Sequence[str] | None = None) -> int:
    """Returns the exit status."""
    given = list(sys.argv[1:] if words is None else words) or ["--help"]

    def run() -> int:
        _refuse_repeats(given)
        try:
            return app(given, prog_name="framehawk-model", standalone_mode=False) or DONE
        except typer.Abort:
            return INTERRUPTED
        except typer.TyperException as error:
            raise UsageError(error.format_message()) from error

    return status_of(run)
