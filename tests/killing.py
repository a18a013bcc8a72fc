"""Work on an analysis in a process of its own, which is killed outright."""

import multiprocessing
import os
import time
from pathlib import Path

import pytest

from framehawk.analysis.review.boxes import FrameBoxes
from framehawk.analysis.review.edits import Edit
from framehawk.cli.main import main
from framehawk.outputs.analysis import AnalysisWriter
from framehawk.store.database import Store
from framehawk.store.saving import save_edits
from gui.stand_ins import LONG, Engines

SLOW_TO_IMPORT = "cli.headless", "analysis.tracking.identities", "project.tables", "sources.video"


def killed(work, words, seconds):
    """So long after it has begun to write. Returns how many edits it had reported as saved."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["pytest", *(f"framehawk.{name}" for name in SLOW_TO_IMPORT)])
    news, pipe = context.Pipe(duplex=False)
    process = context.Process(target=work, args=(Path.cwd(), words, pipe))
    process.start()
    try:
        assert news.poll(LONG)
        time.sleep(seconds)
    finally:
        process.kill()
        process.join()
    saved = 0
    while news.poll():
        saved = news.recv()
    return saved


def run(folder, words, pipe):
    """It commits every frame, so that many kills fall into a commit."""
    os.chdir(folder)
    Engines(patch := pytest.MonkeyPatch())
    open_writer = AnalysisWriter._open
    patch.setattr("framehawk.outputs.analysis.COMMIT_SECONDS", 0)
    patch.setattr(AnalysisWriter, "_open", lambda self: (pipe.send(0), open_writer(self)))
    main(words)
    pipe.send(0)


def edit(folder, words, pipe):
    with Store.open(path := Path(folder, *words)):  # the first opening is slow
        pass
    for saved in range(1000):
        pipe.send(saved)
        draw_a_cover(path)


def draw_a_cover(path):
    with Store.open(path) as store:
        edits = store.description.edits
    drawn = Edit("draw", FrameBoxes.of(dict.fromkeys(range(500), (0, 0, 9, 9))))
    save_edits(path, store.description, edits, edits.changed(added=[drawn]))
