"""Writes a cascade of stumps in the only forms that `cv2.cuda` reads."""

import numpy as np

from framehawk.detectors.cascade.model import Cascade, Node


def old_haar_xml(cascade: Cascade) -> str:
    stages = [
        _tag("trees", _list([_list([_old_node(node)]) for (node,) in stage.trees]))
        + _tag("stage_threshold", stage.threshold)
        + _tag("parent", index - 1)
        + _tag("next", -1)
        for index, stage in enumerate(cascade.stages)
    ]
    return _document(
        "opencv-haar-classifier", _tag("size", *cascade.window_wh) + _tag("stages", _list(stages))
    )


def _old_node(node: Node) -> str:
    rectangles = _list([" ".join(map(str, rectangle)) for rectangle in node.feature.rectangles])
    return (
        _tag("feature", _tag("rects", rectangles) + _tag("tilted", int(node.feature.tilted)))
        + _tag("threshold", node.threshold)
        + _tag("left_val", node.left.vote)
        + _tag("right_val", node.right.vote)
    )


def lbp_xml(cascade: Cascade) -> str:
    features = list(dict.fromkeys(node.feature for node in cascade.nodes))

    def stump(node: Node) -> str:
        words = np.array(node.codes, np.uint32).view(np.int32)
        links = _tag("internalNodes", 0, -1, features.index(node.feature), *words)
        return links + _tag("leafValues", node.left.vote, node.right.vote)

    stages = [
        _tag("stageThreshold", stage.threshold)
        + _tag("weakClassifiers", _list([stump(node) for (node,) in stage.trees]))
        for stage in cascade.stages
    ]
    return _document(
        "opencv-cascade-classifier",
        _tag("stageType", "BOOST")
        + _tag("featureType", "LBP")
        + _tag("width", cascade.window_wh[0])
        + _tag("height", cascade.window_wh[1])
        + _tag("stageParams", _tag("maxDepth", 1))
        + _tag("featureParams", _tag("maxCatCount", 256))
        + _tag("stages", _list(stages))
        + _tag("features", _list([_tag("rect", *feature.rectangles[0][:4]) for feature in features])),
    )


def _tag(name: str, *values: object) -> str:
    return f"<{name}>{' '.join(map(str, values))}</{name}>\n"


def _list(entries: list[str]) -> str:
    return "".join(_tag("_", entry) for entry in entries)


def _document(kind: str, content: str) -> str:
    return '<?xml version="1.0"?>\n' + _tag(
        "opencv_storage", f'\n<cascade type_id="{kind}">\n{content}</cascade>\n'
    )
