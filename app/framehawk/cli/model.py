"""The `framehawk-model` command. Each subcommand imports what it needs, so that `--help` is quick."""

import inspect
import math
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from framehawk.claims import check_target, locked
from framehawk.cli.arguments import Parser
from framehawk.cli.catalogue import add_commands, add_fetch_options
from framehawk.cli.status import DONE, status_of
from framehawk.errors import FramehawkError, UsageError
from framehawk.project.kinds import Number, numbers
from framehawk.project.sections import DEVICES
from framehawk.project.specs import NetworkSpec
from framehawk.wording import counted

MODEL_HELP = "An ONNX file, a name from the catalogue, or hf:OWNER/NAME."


def export(
    checkpoint: str,
    output: Path,
    labels: Path | None = None,
    precision: Any = "fp32",
    check: str | None = None,
    anchor_sizes: str | None = None,
    anchor_ratios: str | None = None,
    min_size: int | None = None,
    max_size: int | None = None,
    force: bool = False,
) -> None:
    """Convert a torchvision Mask R-CNN, or one from train, to a file for --model."""
    _need_torch("export")
    from framehawk.detectors.neural.labels import read_labels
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


def quantize(
    model: str, video: str, output: Path, frames: int = 32, force: bool = False, **options: Any
) -> None:
    """Make an int8 copy for the CPU, and print its speed and agreement."""
    from framehawk.modeltools.quantize import quantize as write

    with locked(output):
        report = write(model, video, output, frames, force, **options)
    print(f"Wrote {output}: int8, {output.stat().st_size / 1e6:.1f} MB.\n{report}")


def train(output: Path, minutes: float = 10, force: bool = False, **options: Any) -> None:
    """Train the small Mask R-CNN on your own classes, to a checkpoint for export."""
    _need_torch("train")
    from rich.console import Console
    from rich.progress import Progress

    from framehawk.training.train import train as learn

    with locked(output), Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Loading", total=1)
        last = learn(
            output=output,
            minutes=minutes,
            overwrite=force,
            **options,
            progress=lambda now: bar.update(
                task, completed=now.fraction, description=f"Step {now.step}, loss {now.loss:.3f}"
            ),
        )
    advice = "Convert it with framehawk-model export." if last.fraction >= 1 else "Continue with --resume."
    print(
        f"Wrote {output}: step {last.step} on {last.device}, {last.fraction:.0%} of the schedule, "
        f"loss {last.loss:.3f}. {advice}"
    )


def evaluate(annotations: Path, images: Path | None = None, device: str = "auto", **options: Any) -> None:
    """Print COCO's box metrics, and those of masks if there are any."""
    from rich.console import Console
    from rich.progress import track

    from framehawk.modeltools.evaluate import evaluate as score

    bar = partial(track, description="Scoring", console=Console(stderr=True), transient=True)
    print(score(NetworkSpec(**options), annotations, images, device, bar))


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


def _whole(low: int, high: int) -> Callable[[str], float]:
    parse = partial(Number(low, high, whole=True).parse)
    parse.__name__ = f"whole number ({low} to {high})"  # type: ignore[attr-defined]
    return parse


def _parser() -> Parser:
    parser = Parser(
        "framehawk-model",
        description="List, fetch, evaluate and quantize networks; train and export Mask R-CNNs.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    shared: dict[str, dict[str, Any]] = {
        "-o --output": {"type": Path, "required": True, "help": "The file to write."},
        "--force": {"action": "store_true", "help": "Replace the output if it exists."},
        "--labels": {"type": Path, "help": "The class names, one on each line."},
        "--images": {"type": Path, "help": "The folder of images, if it is not beside the annotations."},
        "--input-size": {"type": int, "help": "The longest side that the network sees."},
    }

    def command(function: Callable[..., None], *flags: str) -> Callable[..., object]:
        help = inspect.getdoc(function)
        own = commands.add_parser(function.__name__, help=help, description=help)
        own.set_defaults(function=function)
        for flag in flags:
            own.add_argument(*flag.split(), **shared[flag])
        return own.add_argument

    add_commands(commands)
    add = command(export, "-o --output", "--force", "--labels")
    add("checkpoint", help="A checkpoint file, or torchvision's coco-v1 or coco-v2.")
    add("--precision", choices=("fp32", "fp16"), help="Of the stored weights. Default: fp32.")
    add("--check", metavar="VIDEO", help="Compare with torchvision on this.")
    add("--anchor-sizes", help="As trained, such as 32,64,128,256,512.")
    add("--anchor-ratios", help="As trained, such as 0.5,1,2.")
    add("--min-size", type=_whole(32, 4096), help="The input's short side.")
    add("--max-size", type=_whole(32, 4096), help="The limit of its long side.")

    add = command(quantize, "-o --output", "--force")
    add("model", help=MODEL_HELP)
    add("video", help="A video, or a folder of pictures, like those that the model will see.")
    add("--frames", type=_whole(1, 200), help="How many frames to calibrate on. Default: 32.")
    add_fetch_options(add)

    add = command(train, "-o --output", "--force", "--images", "--input-size")
    add("dataset", type=Path, help="A COCO-format annotations file, or its folder.")
    add("--minutes", type=float, help="The time budget of this run. Default: 10.")
    add("--steps", type=int, help="The schedule's length, if it spans several runs.")
    add("--resume", action="store_true", help="Continue from the output checkpoint.")
    add("--backbone", type=Path, help="ResNet-18 safetensors, in place of the download.")
    add("--batch", type=int, dest="batch_size", metavar="N", help="Scenes in each step.")
    add("--device", choices=("auto", "cpu", "gpu"))
    add("--seed", type=int)

    add = command(evaluate, "--images", "--labels", "--input-size")
    add("model", help=MODEL_HELP)
    add("annotations", type=Path, help="A COCO-format annotations file, or a YOLO data.yaml.")
    add("--confidence", metavar="P", help="The least score that counts. Default: 0.05.")
    for each in (NetworkSpec.declared[name] for name in ("nms_threshold", "max_detections")):
        add(each.flag, metavar=each.kind.metavar, help=each.help)
    add("--tiles", action="store_true", help=NetworkSpec.declared["tiles"].help)
    add("--device", choices=("auto", *DEVICES))
    add("--precision", metavar=NetworkSpec.declared["precision"].kind.metavar)
    add("--tensorrt", action="store_true", help="Run through TensorRT.")
    add_fetch_options(add)
    return parser


def main(words: Sequence[str] | None = None) -> int:
    """Returns the exit status."""
    given = list(sys.argv[1:] if words is None else words) or ["--help"]

    def run() -> int:
        options = vars(_parser().parse_args(given))
        options.pop("function")(**options)
        return DONE

    return status_of(run)
