"""Opening and saving projects."""

import shutil
import threading
import tomllib

import pytest
from PySide6.QtWidgets import QFileDialog

from framehawk.gui.memory import Memory
from framehawk.project.project import Project
from framehawk.sources import open_source
from gui.stand_ins import LONG

SHOP = """
version = 1

[[sources]]
path = "door.mp4"
line.gate = [150, 0, 150, 240]

[[sources]]
path = "till.mp4"
start = 0.25
cover.screen = [0, 130, 100, 100]

[[sources]]
path = "rtsp://${FRAMEHAWK_USER}:${FRAMEHAWK_PASSWORD}@camera.invalid/yard"
timeout = 3

[[detectors]]
kind = "cascade"
scale = 1

[[detectors]]
kind = "hog"

[input]
reconnect = 5
zone.floor = [0, 0, 90, 0, 90, 90]

[detection]
blur = 1

[outputs]
output = ["{stem}.csv"]
overlay = false

[run]
jobs = 2
"""


@pytest.fixture
def shop(tmp_path, clip, monkeypatch):
    monkeypatch.setenv("FRAMEHAWK_USER", "me")
    monkeypatch.setenv("FRAMEHAWK_PASSWORD", "hunter2")
    for name in ("door.mp4", "till.mp4"):
        shutil.copy(clip, tmp_path / name)
    (path := tmp_path / "shop.toml").write_text(SHOP)
    return path


@pytest.fixture
def opened(monkeypatch, clip):
    """What has been opened. The clip stands in for every camera and address."""
    specs = []

    def open_locally(spec, *_):
        specs.append(spec)
        return open_source(spec if spec.endswith(".mp4") else clip)

    monkeypatch.setattr("framehawk.playback.opening.open_source", open_locally)
    return specs


def sees_source(user, name):
    return user.sees(lambda shown: shown.result and shown.frame.source.endswith(name))


def saved(user, path):
    user.name_file("save as", path)
    assert "Saved" in user.window.banner.text
    return tomllib.loads(path.read_text())


@pytest.mark.parametrize("route", ["command line", "menu", "drop", "recent"])
def test_a_project_opens(launch, engines, clip, shop, route, monkeypatch):
    Memory(recent=[str(shop)], options={"rotate": 90}).save()
    user = launch(shop if route == "command line" else clip)
    user.sees()
    if route == "menu":
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (str(shop), ""))
        user.press("Ctrl+O")
    elif route == "drop":
        user.drop(shop)
    elif route == "recent":
        user.window.menus.list_sources()
        user.window.menus.projects.actions()[0].trigger()
    shown = sees_source(user, "door.mp4")
    assert shown.project.specs == Project.load(shop).specs
    assert [line.name for line in shown.result.counts.lines] == ["gate"]
    assert user.window.windowHandle().title() == "door.mp4 - shop.toml - Framehawk"


def test_a_round_trip_through_every_source_loses_nothing(launch, engines, clip, shop, opened):
    user = launch(clip, device="cpu")
    user.sees()
    user.drop(shop)
    sees_source(user, "door.mp4")
    user.choose_source(1)
    assert sees_source(user, "till.mp4").project.run.device == "cpu"
    user.choose_source(2)
    user.answer("Yes")
    sees_source(user, "numbers.mp4")
    assert saved(user, shop.with_name("again.toml")) == tomllib.loads(SHOP)
    assert "again.toml" in user.window.windowTitle()


def test_each_source_keeps_its_own_shapes(launch, engines, shop):
    user, expected = launch(shop), tomllib.loads(SHOP)
    sees_source(user, "door.mp4")
    user.type_into("line", "gate=150,0,150,240; exit=9,0,9,240")
    user.choose_source(1)
    assert sees_source(user, "till.mp4").project.layout.line == ()
    user.choose("anchor", "feet")
    expected["sources"][0]["line"]["exit"] = ["2.8125%", "0%", "2.8125%", "100%"]
    assert saved(user, shop) == {**expected, "analysis": {"anchor": "feet"}}

    user.type_into("zone", "")
    saved(user, shop)
    assert [len(each.options.zone) for each in Project.load(shop).inputs] == [1, 0, 1]
    user.choose_source(0)
    assert len(sees_source(user, "door.mp4").result.counts.lines) == 2
    user.leave()
    assert Memory.load()[0].options == {}


def test_sources_that_do_not_open_lose_nothing_of_the_project(launch, engines, shop):
    for name in ("door.mp4", "till.mp4"):
        shop.with_name(name).unlink()
    user = launch(shop)
    user.until(lambda: "door.mp4" in user.window.banner.text)
    user.choose_source(1)
    user.until(lambda: "till.mp4" in user.window.banner.text)
    assert saved(user, shop) == tomllib.loads(SHOP)


@pytest.mark.parametrize(
    "address", ["rtsp://me:${FRAMEHAWK_PASSWORD}@camera.invalid/a", "${FRAMEHAWK_URL}", "2"]
)
def test_nothing_is_contacted_before_a_yes(launch, engines, shop, opened, address, monkeypatch):
    monkeypatch.setenv("FRAMEHAWK_URL", "http://me:hunter2@camera.invalid/a")
    shop.write_text(f"[[sources]]\npath = '{address}'\n[[sources]]\npath = 'door.mp4'")
    user = launch(shop)
    question = user.answer("No")
    assert "camera" in question
    assert "hunter2" not in question
    for command in ("benchmark", "export", "record", "snapshot", "pause", "detector", "reset"):
        user.window.menus.actions[command].trigger()
    user.choose_source(0)
    user.answer("No")
    user.choose_source(1)
    sees_source(user, "door.mp4")
    for route in lambda: user.choose_source(0), lambda: user.drop(shop):
        route()
        user.answer("No")
    assert user.session.path.endswith("door.mp4")  # what Benchmark and Export read
    assert opened == [str(shop.with_name("door.mp4"))]
    user.choose_source(0)
    user.answer("Yes")
    sees_source(user, "numbers.mp4")
    assert len(opened) == 2


def test_opening_a_project_writes_none_of_its_outputs(launch, engines, shop, tmp_path):
    (tmp_path / "door.csv").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    user = launch(shop)
    user.play_through()
    user.export(table := tmp_path / "chosen.jsonl")
    assert "never overwritten" in user.export_to(tmp_path / "till.mp4").problem.text()
    user.leave()
    assert {
        path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file() and path != table
    } == before


def test_a_bad_project_is_explained_and_hiding_goes_on(launch, engines, clip, shop):
    user = launch(clip, anonymize=True)
    user.sees()
    shop.with_name("door.mp4").unlink()
    user.drop(shop)
    user.until(lambda: "door.mp4" in user.window.banner.text)
    shop.write_text("[analysis]\ntrak = true")
    user.drop(shop)
    assert "did you mean track?" in user.window.banner.text
    assert len(user.pause_at(5).result.record.covers)


def test_each_frame_has_its_own_sources_covers_also_those_asked_for_while_it_opens(
    launch, engines, shop, monkeypatch
):
    user, frames, may_open = launch(shop), [], threading.Event()
    sees_source(user, "door.mp4")
    add = user.session.history.add
    monkeypatch.setattr(user.session.history, "add", lambda shown: frames.append(shown) or add(shown))
    monkeypatch.setattr(
        "framehawk.playback.opening.open_source", lambda spec, *_: may_open.wait(LONG) and open_source(spec)
    )
    user.choose_source(1)
    user.window.menus.actions["anonymize"].trigger()
    may_open.set()
    sees_source(user, "till.mp4")
    user.choose_source(0)
    sees_source(user, "door.mp4")
    assert user.session.project.analysis.anonymize
    for shown in (each for each in frames if each.frame.source.endswith("till.mp4")):
        if shown.result:
            covers = shown.result.record.covers.tolist()
            assert [0, 130, 100, 230] in covers
            assert len(covers) > 1
        else:
            assert not shown.frame.image.any()
