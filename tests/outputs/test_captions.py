"""Where captions are placed, in the window and in written pictures alike."""

from itertools import combinations

import numpy as np
import pytest

from framehawk.render.marks import Mark, plates_of, shape_mark

BOUNDS = 0, 0, 640, 480


def box(x, y, width, height, number):
    corners = np.array([[x, y], [x + width, y], [x + width, y + height], [x, y + height]])
    return Mark("box", corners, (0, 0, 0), f"person #{number} 0.90", f"#{number}")


def placed(marks, taken=()):
    return plates_of(marks, BOUNDS, lambda text: 7 * len(text), 16, taken)


def test_a_caption_stands_on_its_box_or_gives_way():
    first, second = placed([box(130, 200, 40, 90, 2), box(100, 200, 40, 90, 1)])
    assert (first.xyxy, first.text) == ((100, 184, 198, 200), "person #1 0.90")
    assert (second.xyxy, second.text) == ((130, 200, 228, 216), "person #2 0.90")


@pytest.mark.parametrize("seed", range(10))
def test_no_two_overlap_and_every_shape_has_one(seed):
    chance = np.random.default_rng(seed)
    marks = [box(*chance.uniform(-20, 460, 2), *chance.uniform(5, 120, 2), number) for number in range(60)]
    marks += [
        shape_mark("line", (5, 0, 600, 9 * number), f"line {number}: in 0, out 0") for number in range(6)
    ]
    plates = placed(marks, [figures := (8, 8, 400, 70)])
    assert sum(plate.text.startswith("line") for plate in plates) == 6 < len(plates) - 40
    areas = [plate.xyxy for plate in plates]
    assert all(0 <= left < right <= 640 and 0 <= top < bottom <= 480 for left, top, right, bottom in areas)
    for one, other in combinations([figures, *areas], 2):
        assert (np.minimum(one[2:], other[2:]) <= np.maximum(one[:2], other[:2])).any()
