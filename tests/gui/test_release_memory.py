"""Settings files that the window of the first release wrote."""

import shutil
from pathlib import Path

import pytest

from framehawk.engine.supply import supplied
from framehawk.gui.memory import Memory, memory_file
from framehawk.project.project import Project
from framehawk.sources import open_source

SOURCE = "rtsp://camera.invalid/door"
CHOSEN = {
    "hog": {
        "scale": 0.5,
        "min_size": "30x40",
        "angles": "0:90:45",
        "filter": False,
        "normalize": "stretch",
        "line": ["1,2,30,40", "5,6,70,80"],
        "zone": "0,0,90,0,90,90",
        "cover": "10,10,20,20",
        "cover_style": "fill",
    },
    "anonymize": {
        "anonymize": True,
        "cascade": "haarcascade_profileface",
        "classes": "person",
        "track": True,
    },
    "cascade": {"cascade": "lbpcascade_frontalface", "min_neighbors": 0, "largest": True, "confidence": 0.5},
}


@pytest.mark.parametrize("name", CHOSEN)
def test_it_opens_whole_and_stays_so(launch, engines, clip, name, monkeypatch):
    monkeypatch.setattr("framehawk.playback.opening.open_source", lambda *_: open_source(clip))
    memory_file().parent.mkdir()
    shutil.copy(Path(__file__).parents[1] / "release" / f"window-{name}.json", memory_file())
    is_hog = name == "hog"
    expected = supplied(Project.of(detector="hog" if is_hog else None).changed(**CHOSEN[name]))
    assert Memory.load()[0].recent == [SOURCE]
    for _ in range(2):
        user = launch(SOURCE)
        project = user.sees().project
        assert (project.passes, project.layout) == (expected.passes, expected.layout)
        assert (project.detection, project.analysis) == (expected.detection, expected.analysis)
        assert (user.window.side.isHidden(), user.window.memory.theme == "light") == (is_hog, is_hog)
        user.session.change(blur=0)  # so that the settings are written anew
        user.leave()
