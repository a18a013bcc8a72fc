"""Recognises a file's family. A new family is a file with a `contract_of`, and a row here."""

from pathlib import Path

import onnx

from framehawk.detectors.neural.graph.graph import Graph, Tensor
from framehawk.detectors.neural.onestage.contract import Contract, Export
from framehawk.detectors.neural.onestage.families import hub, rtdetr, yolo, yolov5, yolox, yunet
from framehawk.errors import ModelError

FAMILIES = (hub, rtdetr, yunet, yolo, yolov5, yolox)
KNOWN = (
    "Framehawk runs Ultralytics YOLO, YOLOX, RT-DETR, D-FINE, YuNet, the hub's detectors and Mask R-CNN; "
    "docs/networks.md says how to export them."
)
LOWEST_OPSET = 11


def recognised(model: onnx.ModelProto, graph: Graph, path: Path) -> tuple[Export, Contract]:
    """`graph` is the model's, in floats."""
    images = [name for name, each in graph.inputs.items() if _is_image(each.dtype.kind, graph.shape(name))]
    metadata = {each.key: each.value for each in model.metadata_props}
    if len(images) == 1 and graph.opsets.get("", 0) >= LOWEST_OPSET:
        export = Export(path, metadata, graph, images[0])
        for family in FAMILIES:
            if contract := family.contract_of(export):
                return export, contract
    raise ModelError(f"{path} {_what_it_is(model, graph)}\n{KNOWN}")


def _is_image(kind: str, shape: tuple[int | None, ...]) -> bool:
    return kind == "f" and len(shape) == 4 and shape[1] in (1, 3, None)


def _what_it_is(model: onnx.ModelProto, graph: Graph) -> str:
    if (opset := graph.opsets.get("", 0)) < LOWEST_OPSET:
        return (
            f"uses ONNX's operators of version {opset}. Export it again with opset {LOWEST_OPSET} or later."
        )
    declared = {each.name: Tensor.of(each.type) for each in model.graph.output}
    takes, gives = (
        ", ".join(f"{name} {tensor}" for name, tensor in list(ports.items())[:8])
        for ports in (graph.inputs, declared)
    )
    is_classifier = len(declared) == 1 and len(next(iter(declared.values())).shape or ()) == 2
    kind = "looks like a classifier, which finds no boxes" if is_classifier else "is not a known detector"
    return f"{kind}: it takes {takes} and gives {gives}."
