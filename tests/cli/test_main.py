import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import cv2
import pytest

from clips import counting, drifting_portraits, read_clip, write_clip
from framehawk import Project
from framehawk.cli.main import main
from framehawk.cli.parser import parse
from framehawk.devices import availability
from framehawk.gui import launch
from framehawk.project.command import command_words
from framehawk.project.project import OPTIONS
from servers import PASSWORD, http_server, send_mjpeg


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_clip("a.mp4", drifting_portraits(6))
    Path("empty.avi").touch()


@pytest.fixture
def framehawk(capsys):
    return lambda line: (main(line.split()), *capsys.readouterr())


def test_headless_prints_a_line_per_frame_and_names_the_device(framehawk, device):
    status, out, err = framehawk(f"--video a.mp4 --headless --device {device}")
    assert (status, len(out.splitlines())) == (0, 6)
    assert out.startswith("a.mp4  frame 0  0.000 s  2 found  face [")
    assert err.startswith(f"Running on {device}")
    assert "a.mp4: 6 frames, 12 detections" in err
    assert "\x1b" not in err


def test_several_outputs_and_the_summary(framehawk):
    status, out, err = framehawk(
        "a.mp4 -o a.jsonl --line -5,0,9,9 -o new/a.mkv --zone 0,0,160,0,160,120,0,120"
    )
    assert (status, out) == (0, "")
    assert len(Path("a.jsonl").read_text().splitlines()) == len(read_clip("new/a.mkv")[0]) == 6
    for words in (
        "2 distinct tracks",
        "line 1: in 0, out 0",
        "zone 1: 2 visits, at most 2 at once, dwell 0.2 s",
    ):
        assert words in err


def test_anonymizing_lists_what_to_check(framehawk):
    write_clip("gap.mp4", drifting_portraits(3) + counting(1, (160, 120)) * 50)
    err = framehawk("gap.mp4 --anonymize --detector cascade -o clean.mp4")[2]
    assert "check 0:00.12 to 0:00.6" in err
    assert "to 0:02.08: nobody was found" in err
    assert "0 detections" in framehawk("clean.mp4 --headless")[2]


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("a.mp4 --headless --scael 2", 2, "did you mean --scale?"),
        ("a.mp4 --headless --scale", 2, "--scale: expected one argument"),
        ("a.mp4 --headless --scale huge", 2, "--scale takes a number"),
        ("a.mp4 --headless --min-size 90 --max-size 40", 2, "larger than --max-size"),
        ("a.mp4 --headless --max-size 10", 2, "--scale 2.4"),
        ("a.mp4 --headless --start 2 --end 1", 2, "not after --start"),
        ("a.mp4 -o b.mp4 --anonymize --largest", 2, "uncovered"),
        ("--camera front", 2, "camera's number"),
        ("a.mp4 --benchmark -o a.csv", 2, "FILE.json"),
        ("missing.avi --headless", 1, "missing.avi: No such file"),
        ("empty.avi -o a.jsonl", 1, "empty.avi is empty"),
        ("a.mp4 --headless --cascade missing.xml", 1, "missing.xml"),
        ("a.mp4 -o a.mp4 --force", 1, "is an input"),
        ("a.mp4 -o empty.avi", 1, "--force"),
        ("a.mp4 -o empty.avi/a.jsonl", 1, "Cannot write"),
    ],
)
def test_an_error_is_a_line_or_two_and_a_status(framehawk, line, status, words):
    result, out, err = framehawk(line)
    error = [each for each in err.splitlines() if not each.startswith("Running on")]
    assert (result, out) == (status, "")
    assert len(error) <= 2
    assert words in err
    assert sorted(path.name for path in Path().iterdir()) == ["a.mp4", "empty.avi"]


def test_a_gpu_that_is_not_there(framehawk):
    if availability("gpu").usable:
        pytest.skip("there is a GPU")
    status, _, err = framehawk("a.mp4 --headless --device gpu")
    assert (status, "install" in err) == (1, True)


def test_damage_and_failed_inputs_give_status_3(framehawk):
    path = Path(write_clip("cut.avi", drifting_portraits(30), "mjpeg", "yuvj420p"))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    status, _, err = framehawk("cut.avi -o cut.json -o cut.mp4")
    assert (status, "Warning: cut.avi: the file is cut short at 0:00." in err) == (3, True)
    assert len(json.loads(Path("cut.json").read_text())["images"]) == len(read_clip("cut.mp4")[0]) > 5
    status, _, err = framehawk("empty.avi a.mp4 --headless")
    assert (status, "1 done, 1 failed" in err) == (3, True)


def test_dim_footage_names_normalize(framehawk):
    write_clip("dim.mp4", [image // 16 for image in drifting_portraits(3)])
    assert "--normalize" in framehawk("dim.mp4 --headless")[2]
    assert "--normalize" not in framehawk("a.mp4 --headless")[2]


def test_a_password_is_in_no_message_or_output(framehawk):
    with http_server(lambda request, closing: send_mjpeg(request, closing, range(999))) as url:
        status, *said = framehawk(f"{url} --frames 3 -o {{stem}}.jsonl -o a.csv -o a.json -o b.mp4")
        said += framehawk(f"--headless={url}")[1:] + framehawk(f"{url} {url}2 -o c.mp4")[1:]
        said += framehawk(f"--headless={url.replace('://', ':/')}")[1:]
        for flag in ("-o", "--line", "--cascade"):  # with its value forgotten
            said += framehawk(f"--headless {flag} {url}")[1:]
    assert (status, len(read_clip("b.mp4")[0])) == (0, 3)
    assert PASSWORD not in "".join(said)
    assert not any(PASSWORD.encode() in path.name.encode() + path.read_bytes() for path in Path().iterdir())


def test_without_a_display_only_the_demo_runs(framehawk, monkeypatch):
    monkeypatch.setattr(launch, "display_problem", lambda: "There is no display; add --headless.")
    status, out, err = framehawk("--frames 2")
    assert (status, len(out.splitlines()), "demo headless" in err) == (0, 2, True)
    assert out.startswith("faces.avi  frame 0")
    assert "--hide faces" in err.splitlines()[-3]
    assert framehawk("a.mp4") == (1, "", "Error: There is no display; add --headless.\n")


def test_the_window_gets_only_what_was_typed(framehawk, monkeypatch):
    calls = []
    monkeypatch.setattr(launch, "display_problem", lambda: None)
    monkeypatch.setattr(launch, "open_window", lambda *arguments: calls.append(arguments) or 0)
    assert [
        framehawk(line)[0]
        for line in ("", "--camera 1 --scale 1 --no-filter --camera-fps 5", "a.mp4 empty.avi")
    ] == [
        0,
        0,
        2,
    ]
    assert calls == [
        (Project(), None),
        (Project.of("1", scale=1, filter=False, camera_fps=5), None),
    ]


def test_benchmark_figures_follow_the_overwrite_rules(framehawk, monkeypatch):
    stand_in = SimpleNamespace(run_benchmark=lambda source, _, frames: {"source": source, "frames": frames})
    monkeypatch.setitem(sys.modules, "framehawk.benchmark.command", stand_in)
    assert [framehawk(f"a.mp4 --benchmark --frames {frames} -o b.json")[0] for frames in (3, 4)] == [0, 1]
    assert json.loads(Path("b.json").read_text()) == {"source": "a.mp4", "frames": 3}


def test_help_lists_every_option(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--help"])
    text = capsys.readouterr().out
    assert all(option.flag in text for option in OPTIONS.values())


def test_options_survive_the_trip_through_words():
    project = Project.of(
        detector="hog",
        angles="-30:30:7.5",
        rotate=-0.5,
        filter=False,
        min_size="30x40",
        svm="my file.yml",
        line=["-1,2,3,4.5", "0,0,9,9"],
        anonymize=True,
    )
    assert Project.of(**parse(command_words(project)).options) == project
    assert command_words(Project()) == []


@pytest.mark.parametrize(
    ("options", "need"),
    [
        ("--classes dog", "--find or --model"),
        ("--detector hog --cascade haarcascade_eye", "--detector cascade"),
        ("--detector maskrcnn --min-neighbors 9", "--detector cascade or hog"),
        ("--cover-style fill", "--hide, --anonymize or --cover"),
    ],
)
def test_an_option_without_effect_is_refused(framehawk, options, need):
    status, out, err = framehawk(f"a.mp4 --headless {options}")
    assert (status, out) == (2, "")
    assert f"has no effect without {need}." in err


def test_the_benchmark_does_not_take_anonymizing_for_one_detector(framehawk):
    assert framehawk("a.mp4 --benchmark --anonymize")[0] == 2


def test_coco_names_each_page_of_a_tiff(framehawk):
    cv2.imwritemulti("stack.tif", counting(2))
    assert framehawk("stack.tif -o a.json -o {stem}.jpg")[0] == 0
    names = [image["file_name"] for image in json.loads(Path("a.json").read_text())["images"]]
    assert names == sorted(path.name for path in Path().glob("*.jpg"))


def test_no_filter_keeps_what_the_network_finds_at_each_angle(framehawk):
    line = "a.mp4 --headless --frames 1 --detector maskrcnn --confidence 0.2 --angles 0:10:5"
    merged, apart = (framehawk(each)[1].count("person") for each in (line, f"{line} --no-filter"))
    assert 0 < merged < apart


@pytest.mark.parametrize("shape", ["--cover 5000,0,10,10", "--line 0,900,50,900", "--zone -9,-9,-1,-9,-1,50"])
def test_a_shape_outside_the_frame_is_an_error(framehawk, shape):
    status, _, err = framehawk(f"a.mp4 -o a.jsonl {shape}")
    assert (status, Path("a.jsonl").exists()) == (1, False)
    assert "outside the 160x120 frame" in err


def test_force_leaves_no_old_picture_among_the_new(framehawk):
    status, _, err = framehawk("a.mp4 -o out/x.png")
    assert status == framehawk("a.mp4 -o out/x.png --frames 2 --force")[0] == 0
    assert "x_{frame}.png." in err
    assert sorted(path.name for path in Path("out").glob("[!.]*")) == ["x_000000.png", "x_000001.png"]


def test_outputs_that_cannot_all_be_written_destroy_nothing(framehawk):
    Path("keep.jsonl").write_text("mine")
    assert "a.mp4 is not a folder" in framehawk("a.mp4 -o keep.jsonl -o a.mp4/x.csv --force")[2]
    assert Path("keep.jsonl").read_text() == "mine"
    assert framehawk("a.mp4 --frames 1 -o a_000000.jpg")[0] == 0
    assert "same name" in framehawk("a.mp4 a_000000.jpg -o out/{stem}.jpg")[2]


def test_a_resumed_run_does_not_take_its_outputs_for_inputs(framehawk):
    assert framehawk("a*.mp4 -o {stem}_out.mp4 --resume")[0] == 0
    assert "is an input" in framehawk("a*.mp4 -o {stem}_out.mp4 --resume")[2]
    assert not Path("a_out_out.mp4").exists()


def test_files_are_finished_when_nobody_reads_the_messages():
    write_clip("b.mp4", drifting_portraits(2))
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "framehawk", "a.mp4", "b.mp4", "-o", "{stem}.jsonl"]
    assert subprocess.run(command, stderr=writing).returncode == 0
    os.close(writing)
    assert [len(Path(name).read_text().splitlines()) for name in ("a.jsonl", "b.jsonl")] == [6, 2]


@pytest.mark.parametrize(
    "words", ["--anonymize --scale 1 --scale 2", "--counts a.csv --counts=b.csv", "--no-audio --audio"]
)
def test_a_repeated_option_never_loses_a_value(framehawk, words):
    status, _, err = framehawk(f"a.mp4 -o b.mp4 {words}")
    assert (status, "more than once" in err) == (2, True)


def test_every_cascade_that_is_named_runs():
    project = Project.of(**parse(["--anonymize", "--cascade", "A", "--cascade", "B"]).options)
    assert [each.report.cascade for each in project.passes] == ["A", "B"]


def test_the_model_command_refuses_a_repeated_option(capsys):
    from framehawk.cli import model

    assert model.main(["quantize", "person", "a.mp4", "-oa.onnx", "--output=b.onnx"]) == 2
    assert "more than once" in capsys.readouterr().err
