"""An analysis survives SIGKILL at any moment. FRAMEHAWK_FUZZ_ROUNDS=30 kills that often in each test."""

import random
import sqlite3
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from framehawk.cli.main import main
from framehawk.store.database import Store
from fuzzing import rounds
from gui.stand_ins import Engines, write_clip
from killing import draw_a_cover, edit, killed, run

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it forks")

ANALYSE = ["clip.mp4", "-o", "a.hawk", "--line=50%,0,50%,100%", "--device=cpu"]
UNFINISHED = '"is_complete": true', '"is_complete": false'


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Engines(monkeypatch)


def moments(longest):
    """Most are early, when files are made and upgraded."""
    chance = random.Random(0)
    return [longest * chance.random() ** 3 for _ in range(rounds(1))]


def edits_in(name):
    with closing(sqlite3.connect(name)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    with Store.open(Path(name)) as store:
        return store.description.edits.all


def results_of(name):
    assert main([name, "-o", "out.jsonl", "--events", "events.csv", "--force"]) == 0
    return Path("out.jsonl").read_text(), Path("events.csv").read_text()


def test_while_it_is_written_and_while_it_is_continued():
    write_clip("clip.mp4", 120, fps=10)
    assert main(ANALYSE) == 0
    unbroken = results_of("a.hawk")
    for seconds in moments(0.6):
        Path("a.hawk").unlink()
        killed(run, ANALYSE, seconds)
        killed(run, [*ANALYSE, "--resume"], seconds / 2)
        assert main([*ANALYSE, "--resume"]) == 0
        assert results_of("a.hawk") == unbroken


@pytest.mark.parametrize("words", [["a.hawk", "--resume", "--device=cpu"], [*ANALYSE, "--force"]])
def test_while_one_with_edits_is_completed_or_replaced(words):
    write_clip("clip.mp4", 120, fps=10)
    assert main(ANALYSE) == 0
    draw_a_cover(Path("a.hawk"))
    edits, unbroken = edits_in("a.hawk"), results_of("a.hawk")
    for seconds in moments(0.6):
        with closing(sqlite3.connect("a.hawk")) as database, database:
            database.execute("UPDATE description SET json = replace(json, ?, ?)", UNFINISHED)
            for table in ("frames", "tracks", "extras"):
                database.execute(f"DELETE FROM {table} WHERE frame >= 20")
        killed(run, words, seconds)
        assert edits_in("a.hawk") == edits
        assert main(["a.hawk", "--resume", "--device=cpu"]) == 0
        assert edits_in("a.hawk") == edits
        assert results_of("a.hawk") == unbroken


def test_while_one_of_version_1_is_upgraded_and_edited():
    with tarfile.open(Path(__file__).parents[1] / "release/version1.tar.xz") as packed:
        packed.extractall(filter="data")
    original, (_, events) = Path("street.hawk").read_bytes(), results_of("street.hawk")
    for seconds in moments(0.1):
        Path("street.hawk").write_bytes(original)
        saved = killed(edit, ["street.hawk"], seconds)
        assert results_of("street.hawk")[1] == events
        assert len(edits_in("street.hawk")) - saved in (0, 1)
