"""YuNet, which finds faces at an image's own size."""

from framehawk.detectors.neural.graph.graph import Graph
from framehawk.detectors.neural.onestage.contract import ON_GRID, Contract, Export, Fit, Pixels, Rows

STRIDES = (8, 16, 32)
KINDS = ("bbox", "cls", "obj")


def contract_of(export: Export) -> Contract | None:
    if not {f"{kind}_{stride}" for kind in KINDS for stride in STRIDES} <= set(export.graph.outputs):
        return None
    return Contract(
        "YuNet",
        Pixels(Fit.CORNER, std=(1.0,), is_bgr=True, fill=0, largest_side=1920),
        export.own_size((640, 640)),
        Rows(1, box=ON_GRID),
        _head,
        1,
        ("face",),
        confidence=0.5,
        overlap=0.3,
        max_detections=1000,
    )


def _head(graph: Graph) -> list[str]:
    boxes, classes, objectness = (
        graph.add("Concat", *(f"{kind}_{stride}" for stride in STRIDES), axis=1) for kind in KINDS
    )
    return [graph.add("Concat", boxes, graph.add("Sqrt", graph.add("Mul", classes, objectness)), axis=2)]
