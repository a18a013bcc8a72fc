import json
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import framehawk
from clips import drifting_portraits, write_clip
from framehawk import Project
from framehawk.batch import run_all
from framehawk.bundled import bundled
from framehawk.cli.main import main
from framehawk.cli.parser import parse
from framehawk.errors import FramehawkError, ProjectError, UsageError
from framehawk.project.command import command_words
from framehawk.project.project import OPTIONS
from servers import PASSWORD, http_server, send_mjpeg

SHOP = """
[[sources]]
path = "a.mp4"
line.gate = [0, 40, 160, 40]

[[sources]]
path = "b.mp4"
start = 00:00:00.04
zone."=till" = [[0, 0], [160, 0], [160, 120], [0, 120]]

[[detectors]]
cascade = "mine.xml"
min_neighbors = 2

[outputs]
output = ["out/{stem}.jsonl", "all.csv"]
counts = "counts.csv"
"""
# A value for every option that a project holds.
WORDS = {
    "camera_size": "64x48", "camera_fps": "12.5", "timeout": "3", "reconnect": "0",
    "certificate": "keys/a.pem",
    "start": "1:02.5", "end": "99", "frames": "7", "line": "a=b c=-1,2,3,4.25", "zone": "0,0,9,0,9,9",
    "cover": "1,2,3,4", "scale": "1", "rotate": "-0.1", "angles": "-30:30:7.5", "grey": "opencv",
    "normalize": "stretch", "blur": "0.5", "resize": "pyramid", "min_size": "30x40", "max_size": "90",
    "scale_factor": "1.25", "min_neighbors": "0", "cascade": "my models/é.xml", "svm": "daimler",
    "hit_threshold": "-1", "stride": "16", "model": "../net.onnx", "confidence": "0.7", "classes": "a,b c",
    "labels": "names.txt", "nms_threshold": "0.4", "input_size": "320", "proposals": "50",
    "max_detections": "100", "precision": "fp32", "cover_style": "fill", "output": 'out/{stem} "x".jsonl',
    "counts": "c.csv", "device": "cpu", "batch": "2", "jobs": "3", "detector": "hog",
    "anchor": "feet",
    "clock": "%Y%m%d_%H%M%S", "timezone": "Europe/Berlin", "interval": "15min", "events": "e.csv",
    "heatmap": "heat.png", "webhook": "https://example.org/events",
    "spin": True, "largest": True, "filter": False, "tensorrt": True, "track": True, "anonymize": True,
    "overlay": False, "audio": True, "headless": True, "tiles": True, "multi_label": True,
    "clips": "my clips", "clip_before": "1.5", "clip_after": "0",
    "suppress_across": "car,truck", "skip_still": True,
    "models_dir": "../models", "offline": True, "hide": "faces,plates", "find": "cars,face",
    "every": "1.5s", "fps": "12.5", "sequence": True,
}  # fmt: skip


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "shop").mkdir()
    monkeypatch.chdir(tmp_path / "shop")
    for name in "ab":
        write_clip(f"{name}.mp4", drifting_portraits(4))
    shutil.copy(bundled("cascades") / "lbpcascade_frontalface.xml", "mine.xml")
    Path("shop.toml").write_text(SHOP)


def meaning(project):
    inputs = [project.for_input(each) for each in project.inputs]
    return [
        (
            each.sources,
            each.layout,
            each.input.without("line", "zone", "cover"),
            each.passes,
            each.analysis,
            each.outputs,
            each.run,
        )
        for each in inputs
    ]


def project_from(words):
    command = parse(words)
    return Project.of(*command.sources, **command.options).checked().without_idle(refuse=True)


def test_every_option_is_tried():
    assert OPTIONS.keys() - WORDS.keys() == {"force", "resume", "cluster"}


@settings(derandomize=True, max_examples=150, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(
        st.sampled_from(["a.mp4", "./0", "0", "in/*.avi", "/films/b.mkv", "rtsp://camera.example/live"]),
        min_size=1,
        unique=True,
    ),
    st.lists(
        st.sampled_from(["--cascade=haarcascade_eye", "--cascade=b.xml", "--svm=default", "--model=person"]),
        unique=True,
    ),
    st.lists(st.sampled_from(sorted(WORDS)), unique=True, max_size=8),
    st.sampled_from(["p.toml", "deep/er/p.toml", "../p.toml"]),
)
def test_any_command_line_becomes_a_project_and_back(sources, models, names, path):
    words = [*sources, *models]
    for name in names:
        value = WORDS[name]
        words += OPTIONS[name].words(value) if isinstance(value, bool) else [OPTIONS[name].flag, value]
    try:
        typed = project_from(words).without_idle()
    except UsageError:
        return
    typed.save(path, force=True)
    loaded = Project.load(path)
    if path == "../p.toml":  # from which the working folder is reached by its name
        loaded.save("p.toml", force=True)
        loaded = Project.load("p.toml")
    assert meaning(loaded) == meaning(typed) == meaning(project_from(command_words(loaded)))


def test_a_saved_command_writes_what_the_command_does_also_after_a_move(monkeypatch, capsys):
    line = f"{Path('a.mp4').absolute()} --cascade mine.xml --cascade haarcascade_eye"
    line += " --line gate=0,40,160,40 --scale 2"
    assert main([*line.split(), "-o", "out/saved.csv", "--save-project", "p.toml"]) == 0
    assert not Path("out").exists()
    assert main([*line.split(), "-o", "direct.csv"]) == 0
    monkeypatch.chdir("..")
    Path("shop").rename("moved [1]")
    assert main(["moved [1]/p.toml"]) == 0
    direct, saved = (
        pd.read_csv(f"moved [1]/{name}.csv").drop(columns="source") for name in ("direct", "out/saved")
    )
    assert len(saved)
    assert saved.equals(direct)
    capsys.readouterr()
    assert main(["moved [1]/p.toml", "--print-command", "--scale", "3"]) == 0
    assert shlex.split(capsys.readouterr().out)[:4] == [
        "framehawk",
        "moved [1]/a.mp4",
        "--cascade",
        "moved [1]/mine.xml",
    ]


def test_each_source_has_its_own_shapes_and_a_shared_table_has_them_all():
    results = list(framehawk.run(Project.load("shop.toml")))
    assert [each.frame.index for each in results] == [0, 1, 2, 3, 1, 2, 3]
    assert list(json.loads(Path("out/a.jsonl").read_text().splitlines()[0])["counts"]) == [
        "tracks",
        "gate_in",
        "gate_out",
    ]
    counts = pd.read_csv("counts.csv").groupby("source").last()
    assert counts.gate_in.isna().tolist() == [False, True]
    assert counts["'=till_occupancy"].fillna(0).tolist() == [0, len(results[-1].detections)] != [0, 0]
    assert list(pd.read_csv("all.csv").columns[-2:]) == ["gate_crossed", "'=till_dwell"]


def test_further_options_and_sources_override_it():
    shop = Project.load("shop.toml")
    project = shop.overridden(Project.of("./b.mp4", min_neighbors=5, output="x.csv", cover="1,1,5,5"))
    [(only, spec)] = zip(project.inputs, project.specs, strict=True)
    assert (only.options.start, only.options.zone[0].name, spec.min_neighbors, spec.cascade) == (
        0.04,
        "=till",
        5,
        "mine.xml",
    )
    assert project.outputs.names == ["x.csv", "counts.csv"]
    with pytest.raises(UsageError, match="different shapes"):
        shop.overridden(Project.of("tomorrow.mp4"))
    project.save("one.toml")
    [tomorrow] = (
        Project.load("one.toml").overridden(Project.of("next/", zone="0,0,5,0,5,5", cover="2,2,5,5")).inputs
    )
    assert (tomorrow.source, len(tomorrow.options.zone), len(tomorrow.options.cover)) == ("next/", 1, 2)
    assert shop.overridden(Project.of(detector="hog")).without_idle().specs[0].given == {"min_neighbors": 2}


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            "min_neighbors",
            "min_neighbours",
            "no key min_neighbours in [[detectors]] number 1; did you mean min_neighbors?",
        ),
        ("min_neighbors", "min-neighbors", "did you mean min_neighbors?"),
        ("min_neighbors", "confidence", "confidence in [[detectors]] number 1, which is a cascade detector"),
        ("min_neighbors", "track", "belongs in [analysis]"),
        ("= 2\n", '= "many"\n', "min_neighbors in [[detectors]] number 1 takes a whole number"),
        ("= 2\n", "= true\n", "min_neighbors in [[detectors]] number 1 takes a whole number"),
        ("cascade =", "cascad =", "no key cascad in [[detectors]] number 1; did you mean cascade?"),
        ('cascade = "mine.xml"', 'kind = "hogg"', "did you mean hog?"),
        ("[[detectors]]", "[detectors]", "each under [[detectors]]"),
        ("[outputs]", "[ouputs]", "no key ouputs; did you mean outputs?"),
        ("[outputs]", "[detection]\nstride = 4\n[outputs]", "--stride has no effect"),
        ("line.gate", "lines.gate", "no key lines in [[sources]] number 1; did you mean line?"),
        ("160, 40]", "160]", "line in [[sources]] number 1 takes"),
        ('path = "b.mp4"', "", "path in [[sources]] number 2 is missing"),
        ('path = "b.mp4"', 'paht = "b.mp4"', "did you mean path?"),
        ('"b.mp4"', '"C:\\Users\\b.mp4"', "Write / for each"),
        ('"b.mp4"', '"http://127.0.0.1:9/?key=${AWS_SECRET}"', "${AWS_SECRET} is not allowed"),
        ('"mine.xml"', '"a\\u0000.xml"', "cascade in [[detectors]] number 1 takes"),
        ('"counts.csv"', '"${HOME}/c.csv"', "${HOME} is not allowed"),
        ('counts = "counts.csv"', "force = true", "add --force when you run it"),
        ("\n[[sources]]", "version = 2\nnew = 1\n[[sources]]", "format version 2"),
        (SHOP, "", "empty"),
        (SHOP, "#" * 5_000_000, "limit of 4 MB"),
        (SHOP, "a = " + "[" * 5000, "not valid TOML"),
    ],
    ids=lambda text: text[:25],
)
def test_a_mistake_names_the_key_and_suggests_the_nearest(old, new, words, capsys):
    Path("shop.toml").write_text(SHOP.replace(old, new, 1))
    assert main(["shop.toml"]) == 2
    assert (error := capsys.readouterr().err).startswith("Error: shop.toml")
    assert words in error


def test_a_file_as_editors_save_it():
    expected = Project.load("shop.toml")
    Path("shop.toml").write_bytes(SHOP.replace("\n", " \r\n").encode("utf-8-sig"))
    assert Project.load("shop.toml") == expected
    Path("shop.toml").write_text(SHOP, "utf-16")
    with pytest.raises(ProjectError, match="UTF-8"):
        Project.load("shop.toml")


TOML_VALUES = st.sampled_from(
    [
        "1",
        "-1",
        "1e400",
        "nan",
        "true",
        '""',
        '"x"',
        "[]",
        "[[]]",
        "{}",
        "{a = 1}",
        "[{}]",
        "2027-01-01",
        "[1, [2]]",
        "{a = {b = 1}}",
    ]
)


@settings(derandomize=True, max_examples=400, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from(
        [
            "",
            "[input]",
            "[detection]",
            "[outputs]",
            "[[sources]]",
            "[[detectors]]",
            '[[detectors]]\nkind = "maskrcnn"',
            '[[sources]]\npath = "a"',
        ]
    ),
    st.sampled_from([*OPTIONS, "path", "kind", "version", "sources", "detectors", "run"]),
    TOML_VALUES,
)
def test_any_value_under_any_key_is_taken_or_refused_in_our_words(table, key, value):
    Path("odd.toml").write_text(f"{table}\n{key} = {value}\n")
    try:
        project = Project.load("odd.toml")
    except ProjectError:
        return
    project.save("again.toml", force=True)
    assert meaning(Project.load("again.toml")) == meaning(project)


def test_secrets_stay_in_the_environment(monkeypatch, capsys):
    with http_server(lambda request, closing: send_mjpeg(request, closing, range(999))) as url:
        assert (
            main([f"{url}?jwt=abc123xyz", "--frames", "2", "-o", "a.jsonl", "--save-project", "p.toml"]) == 0
        )
        assert "FRAMEHAWK_USER, FRAMEHAWK_PASSWORD, FRAMEHAWK_JWT" in capsys.readouterr().err
        assert (main(["p.toml"]), "FRAMEHAWK_USER is not set" in capsys.readouterr().err) == (2, True)
        for name, value in {"USER": "admin", "PASSWORD": PASSWORD, "JWT": "abc123xyz"}.items():
            monkeypatch.setenv(f"FRAMEHAWK_{name}", value)
        assert main(["p.toml", "-o", "a.jsonl", "-o", "a.hawk"]) == 0
        Project.load("p.toml").save("again.toml")
    written = b"".join(Path(name).read_bytes() for name in ("p.toml", "again.toml", "a.jsonl", "a.hawk"))
    said = "".join(capsys.readouterr()) + repr(Project.of(url))
    assert not any(secret in said or secret.encode() in written for secret in (PASSWORD, "abc123xyz"))


def test_someone_elses_project_replaces_no_file():
    Path("all.csv").write_text("precious")
    assert main(["shop.toml"]) == main(["a.mp4", "--save-project", "shop.toml"]) == 1
    assert (Path("all.csv").read_text(), Path("shop.toml").read_text()) == ("precious", SHOP)


@pytest.mark.parametrize(
    ("link", "output", "exists"), [(".framehawk-manifest", "{stem}.csv", True), ("new.csv", "new.csv", False)]
)
def test_nor_does_a_link_that_came_with_it_lead_to_one(link, output, exists):
    victim = Path("../.profile")
    if exists:
        victim.write_text("precious")
    Path(link).symlink_to(victim)
    Project.of("a.mp4", output=output).save("p.toml")
    with pytest.raises(FramehawkError, match="is a link"):
        run_all("p.toml")
    assert (victim.read_text() == "precious") if exists else not victim.exists()


def test_the_manuals_example_loads():
    manual = (Path(__file__).parents[2] / "docs/projects.md").read_text()
    Path("manual.toml").write_text(manual.split("```toml")[1].split("```")[0])
    project = Project.load("manual.toml")
    assert [spec.kind for spec in project.specs] == ["network", "cascade"]
    assert [len(project.for_input(each).layout.zone) for each in project.inputs] == [0, 1]


def test_a_cover_for_all_sources_is_saved_beside_a_sources_own(tmp_path):
    (path := tmp_path / "two.toml").write_text(
        "[[sources]]\npath = 'a.mp4'\ncover.cover1 = [1, 1, 5, 5]\n[[sources]]\npath = 'b.mp4'"
    )
    Project.load(path).overridden(Project.of(cover="9,9,9,9")).save(path, force=True)
    assert [len(each.options.cover) for each in Project.load(path).inputs] == [2, 1]
