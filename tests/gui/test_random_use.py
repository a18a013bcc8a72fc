"""Seeded random use. FRAMEHAWK_STRESS=2000 makes it that many actions long."""

import os
import random
import shutil
from collections import deque

import pytest

from footage import FACES, PEDESTRIANS
from framehawk.cli.main import main
from framehawk.engine.engine import Engine
from framehawk.gui.dialogs.projects import save_to
from framehawk.gui.steering import TIDY_DELAY
from framehawk.process import tune_process
from gui.stand_ins import write_clip
from memory import gpu_megabytes, host_megabytes

ACTIONS = int(os.environ.get("FRAMEHAWK_STRESS", "0"))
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


def use_at_random(user, folder, sources, actions, belongs, seed=6, left_out=LEFT_OUT):
    """`belongs` tells whether a result is the right one for its frame."""
    session, chance, wrong = user.session, random.Random(seed), []
    keys = [
        command.keys.split()[0]
        for name, command in user.window.menus.commands.items()
        if command.keys and name not in left_out and not command.title.endswith("…")  # which opens a dialog
    ]

    def check():
        shown = session.scene and session.scene.display
        if shown and shown.result and not (shown.result.frame is shown.frame and belongs(shown)):
            wrong.append(shown)
        if shown and session.project.is_covering and not is_hidden(shown):
            wrong.append(shown)

    session.pictured.connect(check)
    session.asked_to_save.disconnect()
    session.asked_to_save.connect(lambda _, then: then())
    user.sees()
    for number in range(actions):
        roll = chance.random()
        if roll < 0.06:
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
        if number % 40 == 39:  # nothing is stuck, and nothing stale stays on show
            assert user.sees().source is session.transport.source
    user.press("Ctrl+Shift+R")
    assert user.pause_at(7).frame.index == 7
    session.pictured.disconnect(check)
    assert not wrong
    assert not [text for text in user.warnings if "Unexpected" in text]


def test_with_a_stand_in_detector_on_two_devices(launch, engines, clip, tmp_path):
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
    use_at_random(launch(clip), tmp_path, sources, ACTIONS or 400, belongs)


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
