"""Puts a file's nodes in an order in which they can run."""

from graphlib import TopologicalSorter

import onnx

from framehawk.detectors.neural.graph.graph import inputs_of


def sort_nodes(graph: onnx.GraphProto) -> None:
    """Converters to fp16 append their casts. Raises `ValueError` for a cycle or a missing tensor."""
    nodes = list(graph.node)
    given = {"", *(each.name for each in (*graph.input, *graph.initializer))}
    places = {name: place for place, node in enumerate(nodes) for name in node.output if name}
    if missing := {name for node in nodes for name in node.input} - given - places.keys():
        raise ValueError(f"nothing gives {min(missing)}")
    sources = [[places[name] for name in inputs_of(node) if name in places] for node in nodes]
    if any(source >= place for place, earlier in enumerate(sources) for source in earlier):
        order = list(TopologicalSorter(dict(enumerate(sources))).static_order())
        graph.ClearField("node")
        graph.node.extend(nodes[place] for place in order)
