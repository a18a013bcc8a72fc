import pytest

from framehawk.playback.opening import Opened
from framehawk.playback.player import Player
from framehawk.project.project import Project
from framehawk.sources import open_source
from framehawk.sources.base import Source
from gui.stand_ins import (
    FRAMES,
    LONG,
    Engines,
    our_threads,
    wait_until,
    write_clip,
)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("live") / "numbers.mp4", FRAMES)


@pytest.fixture
def engines(monkeypatch):
    return Engines(monkeypatch)


class Watcher:
    def __init__(self, project):
        self.shown, self.reports = [], []
        self.present, self.report = self.shown.append, self.reports.append
        self.player = Player(project, self)
        self.transport = self.player.transport

    def open(self, spec):
        self.player.open(lambda _: Opened(spec if isinstance(spec, Source) else open_source(spec), str(spec)))

    def change(self, **options):
        self.player.change(lambda project: project.changed(**options))

    def until(self, wanted=lambda shown: shown.result):
        """The latest frame, once it is a current one that is `wanted`."""

        def latest():
            return [each for each in self.shown[-1:] if self.player.is_current(each) and wanted(each)]

        return wait_until(latest)[0]

    def next(self, count):
        start = len(self.shown)
        wait_until(lambda: len(self.shown) >= start + count)
        return self.shown[start : start + count]


@pytest.fixture
def watch(engines, clip):
    before, watchers = our_threads(), []

    def start(spec=clip, fast=False, loop=True, **options):
        watchers.append(watcher := Watcher(Project.of(**options)))
        watcher.player.set_fast(fast)
        watcher.transport.loop = loop
        watcher.open(spec)
        return watcher

    yield start
    engines.release()
    for watcher in watchers:
        watcher.player.close()
        assert watcher.player.join(LONG)
        for shown in watcher.shown:  # a frame never comes with another's detections
            assert not shown.result or shown.result.detections.confidence[0] == shown.frame.index
    assert our_threads() <= before
