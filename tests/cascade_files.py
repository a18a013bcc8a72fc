"""Cascade files for tests: stock ones, cut to their first stages, and random ones."""

import re
import xml.etree.ElementTree as ET

from framehawk.bundled import bundled


def stock_file(name, folder=None, stages=None):
    path = bundled("cascades") / f"{name}.xml"
    if stages is None:
        return path
    root = ET.fromstring(re.sub(r"<!--.*?-->", "", path.read_text(errors="replace"), flags=re.S))
    del root[0].find("stages")[stages:]
    cut = folder / f"{name}-{stages}.xml"
    cut.write_text('<?xml version="1.0"?>\n' + ET.tostring(root, encoding="unicode") + "\n")
    return cut


def random_cascade(folder, rng, window, *, lbp, trees, tilted):
    """Random features, with odd weights that expose a fused multiply-add, in lenient stages."""
    width, height = map(int, window)
    features = []

    def rectangle(is_tilted):
        if is_tilted:
            across = rng.integers(1, min(width, height))
            down = rng.integers(1, min(width, height) - across + 1)
            return (
                rng.integers(down, width - across + 1),
                rng.integers(height - across - down + 1),
                across,
                down,
            )
        cells = 3 if lbp else 1
        across, down = rng.integers(1, width // cells + 1), rng.integers(1, height // cells + 1)
        return rng.integers(width - cells * across + 1), rng.integers(height - cells * down + 1), across, down

    def node_test():
        is_tilted = tilted and rng.random() < 0.5
        if lbp:
            features.append(f"<_><rect>{words(rectangle(False))}</rect></_>")
            return f"{len(features) - 1} {words(rng.integers(-(2**31), 2**31, 8))}"
        shapes = [rectangle(is_tilted) for _ in range(rng.integers(2, 4))]
        shares = [1 - len(shapes), 1, 1]
        weights = [share * 50 / (shape[2] * shape[3]) for share, shape in zip(shares, shapes, strict=False)]
        rects = "".join(
            f"<_>{words(shape)} {weight:.7f}</_>" for shape, weight in zip(shapes, weights, strict=True)
        )
        features.append(f"<_><rects>{rects}</rects><tilted>{int(is_tilted)}</tilted></_>")
        return f"{len(features) - 1} {rng.normal(0, 5 / (width * height)):.9f}"

    def tree():
        size = rng.integers(1, 6) if trees else 1
        links = [[None, None] for _ in range(size)]
        placed = [0]
        for child in rng.permutation(range(1, size)):  # so that links also point backward
            free = [(node, side) for node in placed for side in (0, 1) if links[node][side] is None]
            node, side = free[rng.integers(len(free))]
            links[node][side] = child
            placed.append(child)
        leaves = iter(range(0, -size - 1, -1))
        nodes = words(f"{words(link or next(leaves) for link in pair)} {node_test()}" for pair in links)
        votes = words(f"{vote:.8f}" for vote in rng.permutation(size + 1) / size * 2 - 1 + rng.normal(0, 0.1))
        return f"<_><internalNodes>{nodes}</internalNodes><leafValues>{votes}</leafValues></_>\n"

    stages = "".join(
        f"<_><stageThreshold>{-0.5 * count**0.5}</stageThreshold>"
        f"<weakClassifiers>{''.join(tree() for _ in range(count))}</weakClassifiers></_>\n"
        for count in (3, 7, 1, 40)
    )
    path = folder / "random.xml"
    path.write_text(
        f'<?xml version="1.0"?>\n<opencv_storage><cascade><stageType>BOOST</stageType>'
        f"<featureType>{'LBP' if lbp else 'HAAR'}</featureType>"
        f"<width>{width}</width><height>{height}</height>"
        f"<featureParams><maxCatCount>{256 if lbp else 0}</maxCatCount></featureParams>"
        f"<stages>{stages}</stages><features>{''.join(features)}</features></cascade></opencv_storage>\n"
    )
    return path


def words(values):
    return " ".join(map(str, values))
