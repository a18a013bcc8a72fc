"""Several live sources in the window."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog

from framehawk import Project
from framehawk.gui.wall.view import cells_for, figures_of
from gui.stand_ins import our_threads
from gui.webcams import NAMES
from servers import PASSWORD


@pytest.fixture
def user(webcams, engines, launch):
    user = launch(webcams.urls)
    all_run(user)
    return user


def all_run(user, wanted=lambda shown: True):
    wall = user.window.wall

    def runs(tile):
        scene = wall.view.scene_of(tile)
        return not tile.state and scene and scene.display.result and wanted(scene.display)

    user.until(lambda: wall.tiles and all(map(runs, wall.tiles)))
    return wall.tiles


def click_tile(user, place):
    view = user.window.wall.view
    QTest.mouseClick(view, Qt.MouseButton.LeftButton, pos=view.cells()[place].center().toPoint())
    return user.sees(lambda shown: shown.result and shown.frame.source.endswith(NAMES[place]))


def draw_line(user, start, end):
    user.window.menus.actions["line"].trigger()
    user.drag(user.canvas, user.on_screen(*start), user.on_screen(*end))


def test_all_play_at_once_on_one_engine_and_show_their_rate(user, engines):
    tiles = user.window.wall.tiles
    assert [tile.name.rpartition("/")[2] for tile in tiles] == list(NAMES)
    assert not [tile for tile in tiles if PASSWORD in tile.name]
    user.until(lambda: all(tile.rate > 1 for tile in tiles))
    assert all(figures_of(tile).startswith(("CPU", "Waiting")) for tile in tiles)
    assert len(engines.opened) == 1


def test_one_that_is_down_or_dies_says_so_and_comes_back(webcams, engines, launch):
    webcams.down = {"door"}
    user = launch(webcams.urls)
    door, yard, gate = user.window.wall.tiles
    user.until(lambda: door.state == "Down, trying again" and not yard.state and not gate.state)
    assert "503" in door.failure or "5XX" in door.failure
    webcams.down = {"yard"}
    user.until(lambda: (door.state, yard.state, gate.state) == ("", "Reconnecting", ""))
    webcams.down = set()
    all_run(user)


def test_shapes_are_drawn_on_one_while_the_others_count_on_and_all_are_saved(user, webcams, tmp_path):
    door, yard, _gate = user.window.wall.tiles
    click_tile(user, 1)
    draw_line(user, (80, 60), (80, 180))
    counting = user.sees(lambda shown: shown.result and shown.result.counts) and yard.player.findings
    user.press("Esc", "Esc")  # the first ends the selection of the line
    assert user.window.wall.view.isVisible()
    click_tile(user, 2)
    before = yard.newest.frame.index
    draw_line(user, (64, 96), (192, 96))
    user.until(lambda: yard.newest.frame.index > before and yard.newest.result.counts.lines)
    assert yard.player.findings is counting
    assert not any(door.player.project.layout)
    assert sorted(webcams.asked) == sorted(NAMES)  # nobody has connected twice

    user.press("W")
    user.name_file("save", tmp_path / "wall.toml")
    assert PASSWORD not in (tmp_path / "wall.toml").read_text()
    saved = Project.load(tmp_path / "wall.toml")
    lines = [[line.in_pixels((100, 100)).coordinates for line in each.options.line] for each in saved.inputs]
    assert lines[0] == []
    assert np.allclose(lines[1:], [[(25, 25, 25, 75)], [(25, 50, 75, 50)]], atol=1)
    click_tile(user, 1)
    assert not user.session.is_modified


def test_space_switches_the_device_of_all(webcams, engines, launch):
    engines.usable.add("gpu")
    user = launch(webcams.urls, device="cpu")
    all_run(user)
    user.press("Space")
    all_run(user, lambda shown: shown.result.device == "gpu")


def test_no_tile_is_bare_once_hiding_is_on(user, engines):
    wall = user.window.wall
    engines.gates["cpu"].clear()
    user.session.change(anonymize=True)
    assert [wall.view.scene_of(tile) for tile in wall.tiles] == [None] * 3
    screen = wall.view.grab().toImage()
    for cell in wall.view.cells():
        assert screen.pixelColor(cell.center().toPoint()).lightness() < 30
    engines.release()
    all_run(user, lambda shown: shown.result.record.covers is not None)


def test_a_project_names_all_its_cameras_before_it_connects(webcams, engines, launch, tmp_path):
    urls = [url.replace(f"admin:{PASSWORD}@", "") for url in webcams.urls]
    Project.of(*urls).save(tmp_path / "wall.toml")
    user = launch(tmp_path / "wall.toml")
    assert not webcams.asked
    question = user.answer("Yes")
    assert all(url in question for url in urls)
    all_run(user)


def test_a_camera_is_added_beside_another_which_keeps_its_shapes(webcams, engines, launch, monkeypatch):
    user = launch(webcams.urls[0])
    user.sees()
    draw_line(user, (80, 60), (80, 180))
    monkeypatch.setattr(QInputDialog, "getText", lambda *_: (webcams.urls[1], True))
    for answer in ("No", "Yes"):
        assert not user.window.wall.tiles
        user.window.menus.actions["add_camera"].trigger()
        assert "counts begin again" in user.answer(answer)
    assert [len(tile.player.project.layout.line) for tile in all_run(user)] == [1, 0]
    counting = user.window.wall.tiles[0].player.findings
    user.window.wall.add(webcams.urls[2])
    assert len(tiles := all_run(user)) == 3
    assert tiles[0].player.findings is counting
    assert [len(each.options.line) for each in user.session.project_to_save.inputs] == [1, 0, 0]
    assert webcams.asked.count(NAMES[1]) == 1


def test_quitting_asks_before_it_loses_the_counts_of_any_camera(user):
    click_tile(user, 1)
    draw_line(user, (80, 60), (80, 180))
    user.press("W")
    click_tile(user, 0)
    user.press("Esc", "Esc")
    assert "lose" in user.answer("No")
    assert user.window.isVisible()
    all_run(user)
    user.window.close()
    user.answer("Yes")
    user.until(user.window.isHidden)


def test_the_window_posts_to_no_webhook_and_keeps_it_in_the_project(webcams, engines, launch, clip, tmp_path):
    address = webcams.urls[0].replace(f"admin:{PASSWORD}@", "")
    Project.of(clip, line="100,0,100,240", webhook=address).save(tmp_path / "other.toml")
    user = launch(tmp_path / "other.toml")
    user.sees()
    user.export(tmp_path / "out.jsonl")
    assert (tmp_path / "out.jsonl").exists()
    assert not webcams.asked
    assert user.session.project_to_save.outputs.webhook == address


def test_opening_a_file_ends_the_wall(user, clip):
    user.session.open(clip)
    assert user.sees(lambda shown: shown.result and not shown.source.is_live).frame.source == clip
    assert not (user.window.wall.view.isVisible())
    assert not (user.window.wall.back.isVisible())
    user.until(lambda: "framehawk-receive" not in our_threads())
    user.until(lambda: [each.name for each in threading.enumerate()].count("framehawk-player") == 1)


@pytest.mark.parametrize("tiles", [2, 3, 4, 7, 48, 100])
@pytest.mark.parametrize("size_wh", [(900, 600), (400, 900), (1920, 1000)])
def test_tiles_lie_inside_and_apart(tiles, size_wh):
    cells = cells_for(tiles, *size_wh, bar=18)
    assert len(cells) == tiles
    assert all(
        cell.isValid() and cell.right() <= size_wh[0] and cell.bottom() <= size_wh[1] for cell in cells
    )
    assert not any(one.intersects(other) for place, one in enumerate(cells) for other in cells[:place])
