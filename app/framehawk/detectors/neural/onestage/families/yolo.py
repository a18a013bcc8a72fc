"""Ultralytics' anchor-free heads: v5u, v8, v10, 11 and 26, with masks, with or without NMS.

All of them join four rows of boxes with a row of scores for each class. What an export does after that,
NMS or a top-k, is left out and done by our kernels, so that it takes any batch, size and threshold.
"""

from collections.abc import Iterator

from onnx import NodeProto

from framehawk.detectors.neural.graph.graph import Graph, attribute
from framehawk.detectors.neural.graph.reshape import strides_of
from framehawk.detectors.neural.onestage.contract import CENTRED, CORNERS, Contract, Export, Fit, Pixels, Rows
from framehawk.detectors.neural.onestage.families import ultralytics

OVERLAP = 0.7


def contract_of(export: Export) -> Contract | None:
    ultralytics.refuse(export, export.metadata.get("task"))
    if len(export.graph.inputs) > 1:
        return None
    graph, size_hw = ultralytics.at_own_size(export), ultralytics.size_of(export)
    joint = next((node for node in reversed(graph.nodes) if _joins_rows(graph, node, size_hw)), None)
    if joint is None:
        return None
    boxes, scores, *more = _parts(graph, joint)
    if any(node.op_type == "Cos" for node in graph.ancestors([boxes])):
        ultralytics.refuse(export, "obb")
    if (box := _box_form(graph, boxes)) is None:
        return None
    has_coefficients = [graph.shape(name)[1] for name in more] == [ultralytics.MASK_COEFFICIENTS]
    prototypes = ultralytics.prototypes_of(graph) if has_coefficients else []
    operators = {node.op_type: node for node in graph.nodes}
    nms = operators.get("NonMaxSuppression")
    is_end_to_end = "TopK" in operators and nms is None
    arguments = ultralytics.literal(export, "args")
    arguments = arguments if nms and isinstance(arguments, dict) else {}
    overlap = graph.weights.get(nms.input[3]) if nms and len(nms.input) > 3 else None
    classes = graph.shape(scores)[1] or 0
    return Contract(
        "YOLO",
        Pixels(Fit.CENTRE, stride=max(*strides_of(graph.shape(scores)[2], size_hw), 32)),
        size_hw,
        Rows(classes, box=box, is_transposed=True, has_many_labels=is_end_to_end),
        # A pose model's keypoints are left out.
        lambda new: [
            joint.output[0] if prototypes else new.add("Concat", boxes, scores, axis=1),
            *prototypes,
        ],
        classes,
        ultralytics.labels_of(export),
        confidence=own if isinstance(own := arguments.get("conf"), float) and 0 <= own <= 1 else 0.25,
        overlap=None if is_end_to_end else OVERLAP if overlap is None else overlap.item(),
        suppresses_across=arguments.get("agnostic_nms") is True,
    )


def _joins_rows(graph: Graph, node: NodeProto, size_hw: tuple[int, int]) -> bool:
    shape = graph.shape(node.output[0])
    if not (_stacks_rows(graph, node) and strides_of(shape[2], size_hw)):
        return False
    boxes, scores, *_ = [*_parts(graph, node), ""]
    return graph.shape(boxes)[1] == 4 and graph.producer(scores).op_type == "Sigmoid"


def _stacks_rows(graph: Graph, node: NodeProto) -> bool:
    return (
        node.op_type == "Concat"
        and attribute(node, "axis") in (1, -2)
        and len(graph.shape(node.output[0])) == 3
    )


def _parts(graph: Graph, joint: NodeProto) -> Iterator[str]:
    for name in joint.input:
        inner = graph.producer(name)
        yield from _parts(graph, inner) if _stacks_rows(graph, inner) else [name]


def _box_form(graph: Graph, boxes: str) -> int | None:
    """Two pairs, times the strides. A corner is an anchor less a distance; a centre is half of a sum."""
    scaling = graph.producer(boxes)
    if (
        scaling.op_type != "Mul"
        or (strides := graph.weights.get(scaling.input[1])) is None
        or strides.min() < 1
    ):
        return None
    pairs = graph.producer(scaling.input[0])
    forms = {("Sub", "Add"): CORNERS, ("Div", "Sub"): CENTRED, ("Mul", "Sub"): CENTRED}
    return next(
        (
            form
            for key, form in forms.items()
            if key == tuple(graph.producer(name).op_type for name in pairs.input)
        ),
        None,
    )
