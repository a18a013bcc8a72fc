"""Writes a cascade in OpenCV's two XML formats."""

import numpy as np

from framehawk.detectors.cascade.model import Cascade, Feature, Node, Tree


def old_haar_xml(cascade: Cascade) -> str:
    """Stumps in the format of `haartraining`, the only Haar cascades that `cv2.cuda` reads."""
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
    return (
        _tag("feature", _haar(node.feature))
        + _tag("threshold", node.threshold)
        + _tag("left_val", node.left.vote)
        + _tag("right_val", node.right.vote)
    )


def cascade_xml(cascade: Cascade) -> str:
    """In the format of `opencv_traincascade`."""
    features = dict.fromkeys(node.feature for node in cascade.nodes)
    numbers = {feature: number for number, feature in enumerate(features)}
    stages = [
        _tag("stageThreshold", stage.threshold)
        + _tag("weakClassifiers", _list([_tree(tree, numbers) for tree in stage.trees]))
        for stage in cascade.stages
    ]
    shapes = [_tag("rect", *each.rectangles[0][:4]) if cascade.is_lbp else _haar(each) for each in features]
    return _document(
        "opencv-cascade-classifier",
        _tag("stageType", "BOOST")
        + _tag("featureType", "LBP" if cascade.is_lbp else "HAAR")
        + _tag("width", cascade.window_wh[0])
        + _tag("height", cascade.window_wh[1])
        + _tag("stageParams", _tag("maxDepth", max(map(len, cascade.trees))))
        + _tag("featureParams", _tag("maxCatCount", 256 if cascade.is_lbp else 0))
        + _tag("stages", _list(stages))
        + _tag("features", _list(shapes)),
    )


def _tree(tree: Tree, feature_numbers: dict[Feature, int]) -> str:
    numbers: list[object] = []
    votes: list[float] = []
    for node in tree:
        for branch in (node.left, node.right):
            numbers.append(branch.child or -len(votes))
            if not branch.child:
                votes.append(branch.vote)
        test = np.array(node.codes, np.uint32).view(np.int32).tolist() or [node.threshold]
        numbers += [feature_numbers[node.feature], *test]
    return _tag("internalNodes", *numbers) + _tag("leafValues", *votes)


def _haar(feature: Feature) -> str:
    rectangles = _list([" ".join(map(str, rectangle)) for rectangle in feature.rectangles])
    return _tag("rects", rectangles) + _tag("tilted", int(feature.tilted))


def _tag(name: str, *values: object) -> str:
    return f"<{name}>{' '.join(map(str, values))}</{name}>\n"


def _list(entries: list[str]) -> str:
    return "".join(_tag("_", entry) for entry in entries)


def _document(kind: str, content: str) -> str:
    return '<?xml version="1.0"?>\n' + _tag(
        "opencv_storage", f'\n<cascade type_id="{kind}">\n{content}</cascade>\n'
    )
