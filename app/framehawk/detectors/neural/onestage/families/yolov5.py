"""YOLOv5 and v7, with three anchors in each cell, and the detectors of faces and plates built on them."""

from framehawk.detectors.neural.graph.reshape import strides_of
from framehawk.detectors.neural.onestage.contract import Contract, Export, Fit, Pixels, Rows
from framehawk.detectors.neural.onestage.families import ultralytics

ANCHORS = 3
OVERLAP = 0.45
# By the length of a row, those that have landmarks before their classes.
WITH_LANDMARKS = {15: ("plate", "plate"), 16: ("face",)}  # a plate has one line or two


def contract_of(export: Export) -> Contract | None:
    if len(export.graph.inputs) > 1:
        return None
    graph, size_hw = ultralytics.at_own_size(export), ultralytics.size_of(export)
    output = graph.outputs[0]
    if len(graph.shape(output)) != 3:
        return None
    count, length = (size or 0 for size in graph.shape(output)[1:])
    strides = strides_of(count // ANCHORS, size_hw)
    nodes = graph.ancestors([output])
    if (
        count % ANCHORS
        or not strides
        or length <= 5
        or not any(node.op_type in ("Pow", "Mul") for node in nodes)
    ):
        return None
    prototypes = ultralytics.prototypes_of(graph)
    labels, classes = (
        ultralytics.labels_of(export),
        length - 5 - ultralytics.MASK_COEFFICIENTS * len(prototypes),
    )
    squashed = [graph.shape(node.output[0]) for node in nodes if node.op_type == "Sigmoid"]
    if prototypes or any(shape[4:] == (length,) or shape[1] == ANCHORS * length for shape in squashed):
        rows = Rows(classes, first_score=5, objectness=4)
    elif length in WITH_LANDMARKS and any(len(shape) == 5 for shape in squashed):
        labels = WITH_LANDMARKS[length]
        rows = Rows(len(labels), first_score=length - len(labels), objectness=4)
    else:
        return None
    return Contract(
        "YOLOv5",
        Pixels(Fit.CENTRE, stride=max(*strides, 32)),
        size_hw,
        rows,
        lambda _: [output, *prototypes],
        rows.classes,
        labels,
        overlap=OVERLAP,
    )
