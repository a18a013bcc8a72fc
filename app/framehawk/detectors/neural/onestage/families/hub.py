"""The Hugging Face hub's detectors, described by the two JSON files that come with them."""

import json
from contextlib import suppress
from typing import Any

from framehawk.detectors.neural.graph.graph import Graph, Tensor
from framehawk.detectors.neural.onestage.contract import Contract, Export, Fit, Pixels, Rows
from framehawk.detectors.neural.reading import CONFIGURATIONS
from framehawk.errors import ModelError

OUTPUTS = {"logits", "pred_boxes"}
WITH_BACKGROUND = {"detr", "yolos", "table-transformer"}  # a softmax, whose last class is "nothing"
WITHOUT_BACKGROUND = {"conditional_detr", "d_fine", "deformable_detr", "rt_detr", "rt_detr_v2"}  # a sigmoid
PATCHES = {"yolos": 16}
IMAGENET = {"image_mean": (0.485, 0.456, 0.406), "image_std": (0.229, 0.224, 0.225)}
SIDES = range(16, 4097)


def contract_of(export: Export) -> Contract | None:
    graph = export.graph
    if not set(graph.outputs) >= OUTPUTS or graph.inputs.keys() - {export.image, "pixel_mask"}:
        return None
    config, preprocessing = (configuration(export, name) for name in CONFIGURATIONS)
    try:
        kind, names = config["model_type"], config.get("id2label", {})
        labels = tuple(str(names[str(number)]) for number in range(len(names)))
        pixels, size_hw = _pixels(preprocessing, export, PATCHES.get(kind, 1))
    except (KeyError, TypeError, ValueError, AttributeError, ZeroDivisionError) as error:
        raise ModelError(
            f"Cannot use the {' and '.join(CONFIGURATIONS)} of {export.path}: {error!r}."
        ) from error
    logits = (_at(export, size_hw).shape("logits") or (None,))[-1]
    has_background = _has_background(export, kind, logits, len(labels))
    classes = logits - has_background if logits else len(labels)

    def head(new: Graph) -> list[str]:
        scores = new.add("Softmax", "logits", axis=2) if has_background else new.add("Sigmoid", "logits")
        return [new.add("Concat", "pred_boxes", scores, axis=2)]

    rows = Rows(classes, is_relative=True, has_many_labels=not has_background)
    return Contract("DETR", pixels, size_hw, rows, head, classes, labels, confidence=0.5)


def _has_background(export: Export, kind: str, logits: int | None, names: int) -> bool:
    """Of another kind of model, only a score without a name shows it."""
    if kind in WITH_BACKGROUND | WITHOUT_BACKGROUND:
        return kind in WITH_BACKGROUND
    if names and logits in (names, names + 1):
        return logits > names
    raise ModelError(
        f"Cannot tell what the scores of {export.path} mean: its config.json has the unknown model_type "
        f"{kind!r}, and {names} names in id2label for {logits or 'an unknown number of'} scores."
    )


def _at(export: Export, size_hw: tuple[int, int]) -> Graph:
    """Only as far as the number of classes needs."""
    graph = export.graph
    if graph.shape("logits")[2:] not in ((), (None,)):
        return graph
    usual = {export.image: (1, 3, *size_hw), "pixel_mask": (1, *size_hw)}
    fixed = graph.emptied(
        {
            name: Tensor(each.dtype, tuple(own or size for own, size in zip(each.shape or (), usual[name])))  # noqa: B905
            for name, each in graph.inputs.items()
        }
    )
    fixed.extend(graph.nodes)
    return fixed


def configuration(export: Export, name: str) -> Any:
    """The hub keeps ONNX files at a repository's top, or in a folder of their own. A copy holds its own."""
    with suppress(KeyError, ValueError, RecursionError):
        return json.loads(export.metadata[name])
    for folder in export.path.absolute().parents[:2]:
        if (folder / name).is_file():
            try:
                return json.loads((folder / name).read_bytes())
            except (OSError, ValueError, RecursionError) as error:
                raise ModelError(f"Cannot read {folder / name}: {error}.") from error
    raise ModelError(f"{export.path} is a detector from the hub, and needs its {name} beside it.")


def _pixels(config: dict[str, Any], export: Export, stride: int) -> tuple[Pixels, tuple[int, int]]:
    size = config["size"]
    if not isinstance(size, dict):
        size = {"shortest_edge": size, "longest_edge": config.get("max_size", 1333)}
    if config.get("pad_size") or not all(side in SIDES for side in size.values() if side is not None):
        raise ValueError(f"size {size} with pad_size {config.get('pad_size')}")
    step = config.get("rescale_factor", 1 / 255) if config.get("do_rescale", True) else 1
    mean, std = (0.0,), (1 / step,)
    if config.get("do_normalize", True):
        mean, std = (tuple(float(each) / step for each in config.get(*item)) for item in IMAGENET.items())  # type: ignore[assignment]
    if len(mean) not in (1, 3) or len(std) not in (1, 3) or not all(std):
        raise ValueError("image_mean and image_std")
    pixels = Pixels(Fit.STRETCH, mean, std, stride=stride, antialias=True)
    if size.get("height") or all(export.image_shape[2:]):
        return pixels._replace(stride=32), export.own_size((size.get("height", 0), size.get("width", 0)))
    longest = size.get("longest_edge") or SIDES[-1]
    return pixels._replace(fit=Fit.UNPADDED, shortest_side=size["shortest_edge"]), (longest, longest)
