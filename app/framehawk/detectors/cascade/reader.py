"""Reads and validates cascade files, in the format of traincascade or the older haartraining."""

from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from framehawk.detectors.cascade.model import Branch, Cascade, Feature, Node, Rectangle, Stage, Tree
from framehawk.detectors.storage import Malformed, entry, items, opened, real, whole

MAX_WINDOW = 1024
MAX_RECTANGLES = 3
LBP_CODE_WORDS = 8


def read_cascade(path: Path) -> Cascade:
    """Raises `ModelError` unless every index and rectangle in the file is safe for a kernel."""
    with opened(path, "cascade") as root:
        return cascade_of(path.name, root)


def is_old_format(root: dict[str, Any]) -> bool:
    return "size" in root


def cascade_of(name: str, root: dict[str, Any]) -> Cascade:
    """The cascade in what `storage` has opened."""
    cascade = _old_format(name, root) if is_old_format(root) else _new_format(name, root)
    _check_geometry(cascade)
    return cascade


def _new_format(name: str, root: dict[str, Any]) -> Cascade:
    kind = entry(root, "featureType")
    if kind == "HOG":
        raise Malformed("HOG cascades were dropped in OpenCV 3; use a Haar or LBP cascade")
    if kind not in ("HAAR", "LBP"):
        raise Malformed(f"its feature type {str(kind)[:30]!r} is neither HAAR nor LBP")
    is_lbp = kind == "LBP"
    features = [(_lbp_feature if is_lbp else _haar_feature)(each) for each in items(root, "features")]
    stages = tuple(
        Stage(
            real(entry(stage, "stageThreshold")),
            tuple(_new_tree(tree, features, is_lbp) for tree in items(stage, "weakClassifiers")),
        )
        for stage in items(root, "stages")
    )
    return Cascade(name, (whole(entry(root, "width")), whole(entry(root, "height"))), is_lbp, stages)


def _new_tree(tree: Any, features: list[Feature], is_lbp: bool) -> Tree:
    numbers = items(tree, "internalNodes")
    votes = [real(vote) for vote in items(tree, "leafValues")]
    per_node = 3 + (LBP_CODE_WORDS if is_lbp else 1)
    if len(numbers) != (len(votes) - 1) * per_node:
        raise Malformed(f"a tree has {len(numbers)} numbers in its nodes for {len(votes)} leaves")

    def branch(link: int) -> Branch:
        return Branch(link, 0.0) if link > 0 else Branch(0, _at(votes, -link, "leaf"))

    nodes = []
    for start in range(0, len(numbers), per_node):
        left, right, feature = map(whole, numbers[start : start + 3])
        if len(votes) == 2 and max(left, right) <= 0:
            left, right = 0, -1  # OpenCV takes a stump's leaves in order, whatever its links say
        node = Node(_at(features, feature, "feature"), branch(left), branch(right))
        test = numbers[start + 3 : start + per_node]
        if is_lbp:
            nodes.append(node._replace(codes=tuple(whole(word) & 0xFFFFFFFF for word in test)))
        else:
            nodes.append(node._replace(threshold=real(test[0])))
    return _parents_first(nodes)


def _old_format(name: str, root: dict[str, Any]) -> Cascade:
    size = items(root, "size")
    if len(size) != 2:
        raise Malformed("<size> is not a width and a height")
    stages = tuple(
        Stage(real(entry(stage, "stage_threshold")), tuple(map(_old_tree, items(stage, "trees"))))
        for stage in items(root, "stages")
    )
    return Cascade(name, (whole(size[0]), whole(size[1])), False, stages)


def _old_tree(tree: Any) -> Tree:
    def branch(node: Any, side: str) -> Branch:
        if f"{side}_val" in node:
            return Branch(0, real(node[f"{side}_val"]))
        child = whole(entry(node, f"{side}_node"))
        if child <= 0:
            raise Malformed(f"node index {child} is out of range")
        return Branch(child, 0.0)

    if not isinstance(tree, list) or not tree:
        raise Malformed("a tree has no nodes")
    return _parents_first(
        [
            Node(
                _haar_feature(entry(node, "feature")),
                branch(node, "left"),
                branch(node, "right"),
                real(entry(node, "threshold")),
            )
            for node in tree
        ]
    )


def _parents_first(nodes: list[Node]) -> Tree:
    """Order a tree so that every link points forward, which is how the kernels walk it."""
    links = {
        index: [branch.child for branch in (node.left, node.right) if branch.child]
        for index, node in enumerate(nodes)
    }
    for children in links.values():
        for child in children:
            _at(nodes, child, "node")
    if all(child > index for index, children in links.items() for child in children):
        return tuple(nodes)
    try:
        order = [0, *reversed([index for index in TopologicalSorter(links).static_order() if index])]
    except CycleError:
        raise Malformed("a tree's nodes link in a circle") from None
    place = {index: position for position, index in enumerate(order)}
    return tuple(
        node._replace(
            left=node.left._replace(child=place[node.left.child]),
            right=node.right._replace(child=place[node.right.child]),
        )
        for node in (nodes[index] for index in order)
    )


def _haar_feature(feature: Any) -> Feature:
    rectangles = items(feature, "rects")
    if len(rectangles) > MAX_RECTANGLES:
        raise Malformed(f"a feature has more than {MAX_RECTANGLES} rectangles")
    return Feature(tuple(_rectangle(each, 5) for each in rectangles), whole(feature.get("tilted", 0.0)) != 0)


def _lbp_feature(feature: Any) -> Feature:
    return Feature((_rectangle(entry(feature, "rect"), 4),))


def _rectangle(numbers: Any, count: int) -> Rectangle:
    if not isinstance(numbers, list) or len(numbers) != count:
        raise Malformed(f"a feature's rectangle is not {count} numbers")
    x, y, width, height = map(whole, numbers[:4])
    return Rectangle(x, y, width, height, *map(real, numbers[4:]))


def _at(values: list[Any], index: int, what: str) -> Any:
    if not 0 <= index < len(values):
        raise Malformed(f"{what} index {index} is out of range (there are {len(values)})")
    return values[index]


def _check_geometry(cascade: Cascade) -> None:
    window_width, window_height = cascade.window_wh
    window = f"{window_width}x{window_height} window"
    if not (0 < window_width <= MAX_WINDOW and 0 < window_height <= MAX_WINDOW):
        raise Malformed(f"its {window} is not between 1 and {MAX_WINDOW} pixels a side")
    cells = 3 if cascade.is_lbp else 1
    for node in cascade.nodes:
        for x, y, width, height, _ in node.feature.rectangles:
            if node.feature.tilted:
                left, right, bottom = x - height, x + width, y + width + height
            else:
                left, right, bottom = x, x + cells * width, y + cells * height
            if min(left, y, width, height) < 0 or right > window_width or bottom > window_height:
                raise Malformed(f"the feature at {x},{y} of size {width}x{height} lies outside the {window}")
