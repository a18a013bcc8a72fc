"""RT-DETR, D-FINE and DEIM, as their makers and Ultralytics export them."""

import numpy as np
from onnx import TensorProto

from framehawk.detectors.neural.graph.graph import Graph
from framehawk.detectors.neural.onestage.contract import CORNERS, Contract, Export, Fit, Pixels, Rows
from framehawk.detectors.neural.onestage.families import ultralytics

SIZES = "orig_target_sizes"
OUTPUTS = {"labels", "boxes", "scores"}


def contract_of(export: Export) -> Contract | None:
    graph = export.graph
    if graph.inputs.keys() != {export.image, SIZES} or not set(graph.outputs) >= OUTPUTS:
        return _from_ultralytics(export)
    return Contract(
        "RT-DETR",
        Pixels(Fit.STRETCH),
        export.own_size((640, 640)),
        Rows(1, label=5, box=CORNERS, is_relative=True),
        _head,
        _class_count(graph),
        confidence=0.4,
    )


def _from_ultralytics(export: Export) -> Contract | None:
    """Its rows end in a score for each class, or in a score and a label."""
    labels, (output, *_) = ultralytics.labels_of(export), export.graph.outputs
    if not (labels and any(node.op_type == "GridSample" for node in export.graph.nodes)):
        return None
    graph = ultralytics.at_own_size(export)
    widths = [graph.shape(name)[2:] for name in graph.producer(output).input]
    if widths not in ([(4,), (1,), (1,)], [(4,), (len(labels),)]):
        return None
    rows = Rows(1, label=5, is_relative=True) if len(widths) == 3 else Rows(len(labels), is_relative=True)
    size_hw = ultralytics.size_of(export)
    return Contract("RT-DETR", Pixels(Fit.STRETCH), size_hw, rows, lambda _: [output], len(labels), labels)


def _head(graph: Graph) -> list[str]:
    labels = graph.add("Cast", "labels", to=TensorProto.FLOAT)
    columns = (graph.add("Reshape", name, np.array([0, 0, 1])) for name in ("scores", labels))
    return [graph.add("Concat", "boxes", *columns, axis=2)]


def _class_count(graph: Graph) -> int | None:
    """A label is what remains when a place among all queries' scores is divided by it."""
    node = graph.producer("labels")
    if node.op_type == "Sub":  # spelled out, as place - place // count * count
        node = graph.producer(node.input[1])
    count = graph.weights.get(node.input[1]) if node.op_type in ("Mod", "Mul") else None
    return None if count is None else int(count.item())
