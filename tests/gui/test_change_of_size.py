"""Shapes are in pixels of the source's first frame, whatever the size of the one on show."""

import pytest

from clips import counting, write_clip


def test_shapes_are_shown_and_drawn_on_the_same_part_of_the_scene(launch, engines, tmp_path):
    parts = [
        write_clip(tmp_path / "part.ts", counting(10, size)).read_bytes() for size in ((160, 120), (320, 240))
    ]
    (path := tmp_path / "joined.ts").write_bytes(b"".join(parts))
    user = launch(path, cover="100,60,40,30", line="10,100,150,100")
    assert user.pause_at(15).result.record.covers.tolist() == [[200, 120, 280, 180]]
    assert user.colour_at(260, 200) == pytest.approx((255, 215, 0), abs=60)
    user.press("Ctrl+J")
    user.drag(user.canvas, user.on_screen(40, 80), user.on_screen(100, 120))
    assert user.shapes("cover")[-1] == (20, 40, 30, 20)
