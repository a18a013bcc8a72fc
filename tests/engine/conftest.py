import pytest

from clips import drifting_portraits, portraits, write_clip
from footage import as_frame
from framehawk.engine.engine import Engine
from framehawk.engine.scheduler import Request, Scheduler, Work
from framehawk.engine.worker import Worker


@pytest.fixture
def clip(tmp_path):
    return write_clip(tmp_path / "faces.mp4", drifting_portraits(24))


@pytest.fixture
def three_engines(monkeypatch):
    """As on a GPU that has been busy for a while."""
    load = Scheduler.load

    def with_three(self, passes):
        load(self, passes)
        frame = as_frame(portraits())
        for _ in range(2):
            self._workers.append(worker := Worker(self._device))
            self._warm_up(worker, Request(None, Work.on(frame, passes), [frame], [0]))
        assert len(self) == 3

    monkeypatch.setattr(Scheduler, "load", with_three)
    monkeypatch.setattr(Scheduler, "most_engines", 3)


@pytest.fixture
def eager(monkeypatch):
    """Engines are added and batches lengthened however slow this machine is."""
    for name, value in {
        "scheduler.ALONE_SECONDS": 0,
        "scheduler.SINGLE_FRAMES": 4,
        "batching.BATCH_SECONDS": 60,
    }.items():
        monkeypatch.setattr(f"framehawk.engine.{name}", value)


@pytest.fixture
def before_detecting(monkeypatch):
    """Takes a function, which is then given each batch's frames on the engine's thread."""
    process = Engine.process

    def watch(act):
        def watched(self, frames, *arguments):
            act(frames)
            return process(self, frames, *arguments)

        monkeypatch.setattr(Engine, "process", watched)

    return watch
