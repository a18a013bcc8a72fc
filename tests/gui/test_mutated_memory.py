"""Whatever window.json and a source's remembered shapes hold, the window can start from them."""

import json
from dataclasses import asdict

from framehawk.gui import shelf
from framehawk.gui.keeping import shelve_old_shapes
from framehawk.gui.memory import Memory, memory_file
from framehawk.gui.theme import palette_of
from framehawk.gui.words import settings_of
from framehawk.project.project import Project
from framehawk.project.shapes import Layout
from fuzzing import fuzz, mutated_json

SHAPES = {"line": ["gate=0,50%,100%,50%"], "zone": ["0,0,9,0,9,9"], "cover": ["1,2,3,4@5-6"]}
MEMORY = Memory(
    recent=["/videos/a.mp4", "rtsp://door.invalid/live", "0"],
    options={"scale": 0.5, "hide": ["faces"], "cover_style": "blur", "min_size": "9x9", **SHAPES},
    detectors=[{"detector": "cascade", "angles": "0:30:15"}, {"detector": "network", "model": "person"}],
    options_source="/videos/a.mp4",
    unfolded=["Input"],
)


def test_a_mutated_memory_gives_a_project_and_can_be_saved_again(qapp):
    original = json.dumps({"version": 1, **asdict(MEMORY)}).encode()
    memory_file().parent.mkdir(parents=True)

    def attempt(chance):
        memory_file().write_bytes(mutated_json(original, chance))
        memory, trouble = Memory.load()
        shelve_old_shapes(memory)
        settings_of(project := memory.project_for(Project()).checked())
        assert project.passes
        palette_of(memory.theme)
        memory.add_recent("b.mp4")
        memory.keep_settings(project, Project())
        memory.save()
        return bool(trouble)

    assert fuzz(attempt, 60) == {True, False}


def test_a_model_whose_name_is_too_long_for_a_file_is_kept():
    (memory := Memory()).keep_settings(Project.of(model="x" * 300), Project())
    assert memory.options["model"] == "x" * 300


def test_mutated_shapes_are_recalled_or_left_out():
    shelf.keep("a.mp4", Layout(), layout := shelf.layout_of(SHAPES))
    [path] = memory_file().with_name("shapes").iterdir()
    original = path.read_bytes()

    def attempt(chance):
        path.write_bytes(mutated_json(original, chance))
        recalled = shelf.recall("a.mp4")
        shelf.keep("a.mp4", recalled, layout)
        assert shelf.recall("a.mp4") == layout
        return recalled == layout

    assert fuzz(attempt, 60) == {True, False}
