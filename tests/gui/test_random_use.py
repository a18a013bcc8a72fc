"""Seeded random use. FRAMEHAWK_STRESS=2000 makes it that many actions long."""

import os
import random
from collections import deque

import pytest

from footage import FACES, PEDESTRIANS
from framehawk.engine.engine import Engine
from framehawk.gui.menus.commands import COMMANDS
from framehawk.gui.session import TIDY_DELAY
from framehawk.process import tune_process
from gui.stand_ins import write_clip
from memory import gpu_megabytes, host_megabytes

ACTIONS = int(os.environ.get("FRAMEHAWK_STRESS", "0"))
ROUNDS = 8
# Left out: what opens a dialog, quits, or makes a frame ever larger.
LEFT_OUT = {"open", "url", "export", "benchmark", "quit", "full", "larger"}
KEYS = [
    command.keys.split()[0] for name, command in COMMANDS.items() if command.keys and name not in LEFT_OUT
]

if ACTIONS:
    tune_process()  # as the program does, before any test has started a thread


def use_at_random(user, sources, actions, belongs, seed=6):
    """`belongs` tells whether a result is the right one for its frame."""
    session, chance, wrong = user.session, random.Random(seed), []

    def check():
        shown = session.scene and session.scene.display
        if shown and shown.result and not (shown.result.frame is shown.frame and belongs(shown)):
            wrong.append(shown)

    session.pictured.connect(check)
    user.sees()
    for number in range(actions):
        roll = chance.random()
        if roll < 0.06:
            session.open(str(chance.choice(sources)))
        elif roll < 0.2:
            session.seek(chance.randrange(200))
        elif roll < 0.35:
            user.press(chance.choice(["Space", "1" if user.spec.scale < 1.3 else "Q"]))
        else:
            user.press(chance.choice(KEYS))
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
    other = write_clip(tmp_path / "other.mkv", 30, first=110)

    def belongs(shown):
        return shown.result.detections.confidence[0] == shown.frame.index + 110 * (
            shown.frame.source == other
        )

    use_at_random(launch(clip), [clip, other, tmp_path / "missing.avi"], ACTIONS or 240, belongs)


@pytest.mark.skipif(not ACTIONS, reason="the long form: set FRAMEHAWK_STRESS to a number of actions")
def test_with_the_real_detectors(launch, device):
    samples = deque(maxlen=12)

    def belongs(shown):
        if shown.frame.index % 5 == 0:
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
        use_at_random(user, [FACES, PEDESTRIANS], ACTIONS // ROUNDS, belongs, seed=len(held))
        check_afresh()
        user.qtbot.wait(TIDY_DELAY + 500)
        held.append((round(host_megabytes()), round(gpu_megabytes())))
    print(f"Host and GPU megabytes after each of {ROUNDS} rounds: {held}")
    for first_half, second_half in zip(
        zip(*held[: ROUNDS // 2], strict=True), zip(*held[ROUNDS // 2 :], strict=True), strict=True
    ):
        assert max(second_half) < 1.1 * max(first_half) + 20
