"""Seeded random use. FRAMEHAWK_STRESS=2000 makes it that many actions long, and FRAMEHAWK_SEED another."""

import os
import random
import shutil
from collections import deque

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog

from footage import FACES, PEDESTRIANS
from framehawk.cli.main import main
from framehawk.engine.engine import Engine
from framehawk.gui.dialogs.projects import save_to
from framehawk.gui.review.tiles import button_areas
from framehawk.gui.steering import TIDY_DELAY
from framehawk.process import tune_process
from framehawk.store.database import Store
from gui.stand_ins import write_clip
from gui.webcams import NAMES
from memory import gpu_megabytes, host_megabytes

ACTIONS = int(os.environ.get("FRAMEHAWK_STRESS", "0"))
SEED = int(os.environ.get("FRAMEHAWK_SEED", "6"))
ROUNDS = 8
LEFT_OUT = {"quit", "full", "larger", "save"}  # the last makes a frame ever larger

if ACTIONS:
    tune_process()  # as the program does, before any test has started a thread


def is_hidden(shown):
    return shown.result.record.covers is not None if shown.result else not shown.frame.image.any()


def edit_the_project(user, chance, folder):
    """Detectors, shapes, and the project's file and sources."""
    session, detectors = user.session, user.window.panel.detectors
    x = chance.randrange(20, 300)
    actions = [
        detectors.add.click if len(session.project.specs) < 3 else detectors.remove.click,
        detectors.remove.click,
        lambda: session.select(chance.randrange(3)),
        lambda: session.change(line=f"gate={x},0,{x},240"),
        lambda: session.change(cover=f"{x},130,20,20"),
        user.window.menus.actions["anonymize"].trigger,
        lambda: session.open_other_source(chance.randrange(len(session.origin.whole.sources) or 1)),
        lambda: save_to(user.window, str(folder / "saved.toml")),
        lambda: session.open(str(folder / "saved.toml")),
    ]
    chance.choice(actions)()


def point_in(widget, chance):
    return QPoint(chance.randrange(widget.width()), chance.randrange(widget.height()))


def use_the_mouse(user, chance):
    """Draws a shape or a cover, or clicks and drags whatever lies there."""
    if key := chance.choice(["Ctrl+L", "Ctrl+K", "Ctrl+J", "Ctrl+M", "Ctrl+M", None, None]):
        user.press(key)
    for _ in range(3 if key == "Ctrl+K" else 1):
        start = point_in(user.canvas, chance)
        user.drag(user.canvas, start, start if key == "Ctrl+K" else point_in(user.canvas, chance))
    if key == "Ctrl+K":
        user.press("Escape" if user.canvas.tool and chance.random() < 0.3 else "Return")


def close_dialogs(user):
    for dialog in user.window.findChildren(QDialog):
        if dialog.isVisible():
            dialog.close()
    user.window.activateWindow()


def analyse_and_review(user, chance, folder):
    """Runs go on in the background while the user does other things."""
    session, window = user.session, user.window

    def analyse():
        user.sees()
        user.press("Ctrl+A")
        user.end_of_run()

    def export():
        if window.menus.actions["export"].isEnabled():
            user.export_to(folder / f"{chance.getrandbits(32)}.{chance.choice(['csv', 'mp4', 'xlsx'])}")

    def judge_a_track():
        gallery = window.review.gallery
        if count := len(gallery.tracks.shown):
            gallery.scrollTo(index := gallery.tracks.index(chance.randrange(count)))
            areas = button_areas(gallery.visualRect(index), gallery.fontMetrics())
            place = chance.choice(list(areas.values())).center()
            QTest.mouseClick(gallery.viewport(), Qt.MouseButton.LeftButton, pos=place)

    def begin_a_review():
        session.change(largest=None, spin=None, min_size=None, max_size=None)
        session.change(detector="cascade", anonymize=True)
        analyse()

    actions = [
        lambda: user.press("Ctrl+A"),
        analyse,
        export,
        begin_a_review,
        *[judge_a_track] * 4,
        *[lambda: use_the_mouse(user, chance)] * 6,
        *[lambda: user.press(chance.choice(["Ctrl+Z", "Ctrl+Z", "Ctrl+Y", "J", "K", "[", "]", "N"]))] * 6,
    ]
    chance.choice(actions)()


def use_at_random(user, folder, sources, actions, belongs, seed=SEED, left_out=LEFT_OUT, more=None):
    """`belongs` tells whether a result is the right one for its frame. `more` takes half of the actions."""
    session, chance, wrong = user.session, random.Random(seed), []
    keys = [
        command.keys.split()[0]
        for name, command in user.window.menus.commands.items()
        if command.keys and name not in left_out and not command.title.endswith("…")  # which opens a dialog
    ]

    def check():
        shown = session.scene and session.scene.display
        if shown and shown.result and not (shown.result.frame is shown.frame and belongs(shown)):
            wrong.append(("stale", shown.frame.source, shown.frame.index))
        if shown and session.project.is_covering and not is_hidden(shown):
            wrong.append(("bare", shown.frame.source, shown.frame.index))

    session.pictured.connect(check)
    session.asked_to_save.disconnect()
    session.asked_to_save.connect(lambda _, then: then())
    user.sees()
    for number in range(actions):
        roll = chance.random()
        if more and chance.random() < 0.5:
            more(user, chance, folder)
        elif roll < 0.06:
            session.open(str(chance.choice(sources)))
        elif roll < 0.2:
            session.seek(chance.randrange(200))
        elif roll < 0.35:
            edit_the_project(user, chance, folder)
        elif roll < 0.5:
            user.press(chance.choice(["Space", "1" if user.spec.scale < 1.3 else "Q"]))
        else:
            user.press(chance.choice(keys))
        user.qtbot.wait(chance.choice([0, 0, 1, 8]))
        if more and chance.random() < 0.3:
            close_dialogs(user)
        if number % 40 == 39:  # nothing is stuck, and nothing stale stays on show
            assert user.sees().source is session.transport.source
    close_dialogs(user)
    user.window.menus.actions["reset"].trigger()
    assert user.sees().source.is_live or user.pause_at(7).frame.index == 7
    session.pictured.disconnect(check)
    assert not wrong
    assert not [text for text in user.warnings if "Unexpected" in text]


@pytest.mark.parametrize(("more", "actions"), [(None, 300), (analyse_and_review, 60)])
def test_with_a_stand_in_detector_on_two_devices(launch, engines, clip, tmp_path, more, actions):
    engines.usable.add("gpu")
    clip = shutil.copy(clip, tmp_path)  # its analyses are kept beside it
    find = engines.find  # an analysis refuses to hide people if its model knew none
    engines.find = lambda image: find(image).changed(class_names=("person",))
    other = write_clip(tmp_path / "other.mkv", 30, first=110)

    def belongs(shown):
        number = shown.frame.index + (110 if shown.frame.source == other else 0)
        return shown.result.record.found[0].confidence.tolist() == [number]

    main([clip, "-o", str(analysis := tmp_path / "stored.hawk")])
    (project := tmp_path / "all.toml").write_text(
        "".join(f"[[sources]]\npath = '{path}'\n" for path in (other, analysis, "missing.avi", clip))
        + "cover.door = [0, 130, 50, 50]"
    )
    sources = [clip, other, tmp_path / "missing.avi", analysis, project]
    use_at_random(user := launch(clip), tmp_path, sources, ACTIONS or actions, belongs, more=more)
    user.leave()
    for path in tmp_path.glob("*.hawk"):
        with Store.open(path) as store:
            assert all(each.found[0].confidence[0] % 110 == each.frame for each in store.frames())


def test_on_a_wall_of_cameras_that_come_and_go(launch, engines, webcams, clip, tmp_path):
    engines.usable.add("gpu")
    (project := tmp_path / "wall.toml").write_text(
        "".join(f"[[sources]]\npath = '{url}'\n" for url in webcams.urls)
    )
    user = launch(webcams.urls)
    user.session.asked.disconnect()
    user.session.asked.connect(lambda _, then: then(), Qt.ConnectionType.QueuedConnection)
    wall = user.window.wall

    def use_the_wall(user, chance, _):
        def lose_a_camera():
            webcams.down.add(chance.choice(NAMES))
            user.qtbot.wait(chance.choice([10, 150]))
            webcams.down.clear()

        actions = [
            *[lambda: QTest.mouseClick(wall.view, Qt.MouseButton.LeftButton, pos=point_in(wall.view, chance))]
            * 3,
            *[lambda: user.press(chance.choice(["W", "Right", "Ctrl+Z", "Ctrl+Y"]))] * 4,
            *[lambda: use_the_mouse(user, chance)] * 3,
            lambda: user.session.open(str(project)),
            lose_a_camera,
            wall.escape,  # the key would go on to close the window
        ]
        chance.choice(actions)()
        for scene in filter(None, map(wall.view.scene_of, wall.tiles)):
            assert is_hidden(scene.display) or not (
                scene.display.project.is_covering or user.session.project.is_hiding
            )

    def belongs(shown):
        return shown.result.record[:2] == (shown.frame.source, shown.frame.index)

    use_at_random(
        user, tmp_path, [project, project, webcams.urls[0], clip], ACTIONS or 60, belongs, more=use_the_wall
    )


@pytest.mark.skipif(not ACTIONS, reason="the long form: set FRAMEHAWK_STRESS to a number of actions")
def test_with_the_real_detectors(launch, device, tmp_path):
    samples = deque(maxlen=12)

    def belongs(shown):
        if shown.frame.index % 5 == 0 and not shown.project.is_covering:  # else not what was searched
            samples.append(shown)
        return shown.result.record.size_wh == shown.frame.picture.size_wh

    def check_afresh():
        engine = Engine("cpu")
        for shown in samples:
            project, result = shown.project, shown.result
            if all(spec.kind == "cascade" for spec in project.specs):  # the same on both devices
                [again] = engine.process([shown.frame], project.passes, [result.record.spin])
                assert again.detections.xyxy.tolist() == result.detections.xyxy.tolist()
        samples.clear()

    user, held = launch(FACES, device=device), []
    for _ in range(ROUNDS):
        use_at_random(
            user,
            tmp_path,
            [FACES, PEDESTRIANS],
            ACTIONS // ROUNDS,
            belongs,
            len(held),
            LEFT_OUT | {"analyse"},
        )
        check_afresh()
        user.qtbot.wait(TIDY_DELAY + 500)
        held.append((round(host_megabytes()), round(gpu_megabytes())))
    print(f"Host and GPU megabytes after each of {ROUNDS} rounds: {held}")
    for first_half, second_half in zip(
        zip(*held[: ROUNDS // 2], strict=True), zip(*held[ROUNDS // 2 :], strict=True), strict=True
    ):
        assert max(second_half) < 1.1 * max(first_half) + 20
