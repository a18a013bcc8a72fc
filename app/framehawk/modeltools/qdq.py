"""Makes the int8 copy of a one-stage network, with ONNX Runtime's quantizer."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
import onnx
from numpy.typing import NDArray
from onnxruntime.quantization import QuantFormat, QuantType, quantize_static

from framehawk.detectors.neural.graph.graph import Graph, attribute
from framehawk.detectors.neural.graph.precision import LAYERS, is_expectation, trunk
from framehawk.detectors.neural.onestage.contract import PIXELS, Contract, Export, from_pixels
from framehawk.detectors.neural.onestage.families import hub
from framehawk.detectors.neural.onestage.letterbox import letterbox
from framehawk.detectors.neural.onestage.network import CATALOGUE_KEY, examined
from framehawk.detectors.neural.reading import CONFIGURATIONS
from framehawk.detectors.neural.session import Session
from framehawk.devices.base import Device, image_size
from framehawk.errors import ModelError
from framehawk.project.catalogue import CATALOGUE

PER_CHANNEL_OPSET = 13
OPTIONS = {
    "CalibMovingAverage": True,  # the pictures' mean extremes, which one outlier cannot stretch
    "OpTypesToExcludeOutputQuantization": ["Conv"],  # only what a layer reads is rounded
}


def write_int8(
    model: onnx.ModelProto, source: Path, name: str, images: Sequence[NDArray[np.uint8]], output: Path
) -> None:
    """`name` is as for `--model`, and `output` a temporary file."""
    _, export, contract = examined(model, source)
    if not (layers := _layers(export.graph)):
        raise ModelError(f"{source} has no convolutions that would gain from int8.")
    feeds = _feeds(export, contract, images)
    try:
        with without_warnings():  # it advises simplifying the graph, which `Graph` has done
            quantize_static(
                _with_named_nodes(export.graph),
                output,
                SimpleNamespace(get_next=lambda: next(feeds, None)),
                QuantFormat.QDQ,
                op_types_to_quantize=["Conv"],
                nodes_to_quantize=layers,
                per_channel=True,
                reduce_range=True,  # without VNNI, x86 would overflow with weights of 8 bits
                activation_type=QuantType.QUInt8,
                extra_options=OPTIONS,
            )
    except (MemoryError, OSError):
        raise
    except Exception as error:  # the quantizer's errors share no base
        raise ModelError(f"ONNX Runtime cannot quantize {source}: {error!s:.300}") from error
    copy = onnx.load(output)
    onnx.helper.set_model_props(copy, _metadata(export, name))
    onnx.save(copy, output)
    _check_same_family(copy, output, contract, source)


def _layers(graph: Graph) -> list[str]:
    """By their results. Those that give boxes and scores stay in floats, and so do depthwise ones."""
    inside = trunk(graph)
    layers = [node for node in graph.nodes if node.op_type in LAYERS and not is_expectation(graph, node)]
    inner = {name for node in graph.ancestors(each.input[0] for each in layers) for name in node.output}
    return [
        node.output[0]
        for node in layers
        if node.op_type == "Conv"
        and node.output[0] in inside & inner
        and node.input[1] in graph.weights
        and attribute(node, "group", 1) == 1
    ]


def _with_named_nodes(graph: Graph) -> onnx.ModelProto:
    model = graph.ending_in(graph.outputs).to_model()  # without the weights that were folded away
    if graph.opsets[""] < PER_CHANNEL_OPSET:
        model = onnx.version_converter.convert_version(model, PER_CHANNEL_OPSET)
    for node in model.graph.node:
        node.name = node.output[0]
    return model


def _feeds(
    export: Export, contract: Contract, images: Sequence[NDArray[np.uint8]]
) -> Iterator[dict[str, Any]]:
    """What the file's own inputs get for each image, after its family's preprocessing."""
    graph, names = export.graph, list(export.graph.inputs)
    preparing = from_pixels(graph, export.image, replace(contract, head=lambda _: names))
    session = Session(preparing.to_model(), str(export.path), Device(), "fp32", tensorrt=False)
    own_size = max(contract.size_hw) if all(export.image_shape[2:]) else None
    for image in images:
        box = letterbox(contract, image_size(image), own_size, "full" if own_size else "least")
        canvas = np.full((export.image_shape[0] or 1, 3, *box.input_hw), contract.pixels.fill, np.uint8)
        method = cv2.INTER_AREA if contract.pixels.antialias else cv2.INTER_LINEAR
        planes = [cv2.resize(plane, (box.width, box.height), interpolation=method) for plane in image[0]]
        canvas[..., box.top : box.top + box.height, box.left : box.left + box.width] = planes
        yield dict(zip(names, session.run({PIXELS: canvas}, names), strict=True))


def _metadata(export: Export, name: str) -> dict[str, str]:
    """The original's, and what it knew only by its name or from the files beside it."""
    metadata = dict(export.metadata)
    if name in CATALOGUE:
        metadata[CATALOGUE_KEY] = name
    if set(export.graph.outputs) >= hub.OUTPUTS:
        metadata |= {file: json.dumps(hub.configuration(export, file)) for file in CONFIGURATIONS}
    return metadata


def _check_same_family(copy: onnx.ModelProto, path: Path, contract: Contract, source: Path) -> None:
    try:
        is_same = replace(examined(copy, path)[2], head=contract.head) == contract
    except ModelError:
        is_same = False
    if not is_same:
        raise ModelError(f"An int8 copy of {source} would not be recognised as it is, so none was written.")


@contextmanager
def without_warnings() -> Iterator[None]:
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    handlers = list(logging.root.handlers)
    try:
        yield
    finally:
        logging.disable(before)
        logging.root.handlers[:] = handlers  # a call of `logging.warning` adds one
