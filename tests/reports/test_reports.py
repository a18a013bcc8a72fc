"""The counting jobs from end to end, read back with pandas, openpyxl and an HTML parser."""

import base64
import json
import re
import shutil
from contextlib import closing
from datetime import UTC, datetime, timedelta
from html.parser import HTMLParser
from itertools import chain, repeat
from pathlib import Path
from zipfile import ZipFile

import av
import cv2
import numpy as np
import openpyxl
import pandas as pd
import pytest

import framehawk
from clips import portraits, write_clip
from framehawk.batch import run_all
from framehawk.cli.main import main
from framehawk.errors import OutputError, UsageError
from framehawk.outputs.reports import workbook
from framehawk.sources.picture import DecodedPicture
from servers import http_server

PATTERN = "%Y%m%d_%H%M%S"
DOOR, QUEUE = "door=0,50%,100%,50%", "queue=0,60%,100%,60%,100%,100%,0,100%"
SHOP = {"line": DOOR, "zone": QUEUE, "clock": PATTERN, "timezone": "Europe/Berlin", "interval": "1min"}
FILES = "in/shop_20260504_080010.mp4", "in/shop_20260504_080300.mp4"


def walk():
    """Two faces go down past the middle after about 1.5 s, and then stand. It lasts 6 s at 5 frames/s."""
    frames = [np.full((300, 160, 3), 90, np.uint8) for _ in range(30)]
    for index, frame in enumerate(frames):
        top = min(index * 12, 180)
        frame[top : top + 120] = portraits()
    return frames


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("walk") / "walk.mp4", walk(), fps=5)


@pytest.fixture(autouse=True)
def folder(clip, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for name in FILES:
        shutil.copy(clip, name)


def rows_of(path, sheet):
    head, *rows = openpyxl.load_workbook(path)[sheet].values
    return [dict(zip(head, row, strict=True)) for row in rows]


def texts_of(path, sheet="Summary"):
    return "\n".join(str(cell) for row in openpyxl.load_workbook(path)[sheet].values for cell in row if cell)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name.endswith(("src", "href"))]

    def handle_data(self, data):
        self.text += data

    @property
    def pictures(self):
        jpegs = (base64.b64decode(link.partition(",")[2]) for link in self.links if "jpeg" in link[:20])
        return [cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) for jpeg in jpegs]


def test_a_folder_makes_one_workbook_on_the_wall_clock():
    run_all("in", output="shop.xlsx", events="events.csv", counts="counts.csv", jobs=2, **SHOP)
    *door, total = rows_of("shop.xlsx", "Line door")
    assert [row["Start"] for row in door] == [datetime(2026, 5, 4, 8, minute) for minute in range(4)]
    assert [(row["face in"], row["face out"], row["Video"]) for row in door] == [
        (2, 0, "partial"),
        (None, None, "no video"),
        (None, None, "no video"),
        (2, 0, "partial"),
    ]
    assert (total["Total"], door[0]["No video"]) == (4, 0.9)
    assert "each file's name, in time zone Europe/Berlin (UTC+02:00)" in texts_of("shop.xlsx")
    assert any("charts/chart" in name for name in ZipFile("shop.xlsx").namelist())

    events = pd.read_csv("events.csv")
    assert list(events)[:8] == ["source", "kind", "name", "label", "track", "start", "end", "direction"]
    assert events.kind.value_counts().to_dict() == {"crossing": 4, "visit": 4, "appearance": 4}
    second = events[events.source == FILES[1]]
    since_start = pd.to_datetime(second.start_clock) - datetime(2026, 5, 4, 6, 3, tzinfo=UTC)
    assert since_start.dt.total_seconds().tolist() == pytest.approx(sorted(second.start))
    visits = events[events.kind == "visit"]
    queue = rows_of("shop.xlsx", "Zone queue")[-1]
    assert queue["Mean dwell (s)"] == pytest.approx((visits.end - visits.start).mean(), abs=0.002)
    assert (queue["face visits"], queue["Most at once"]) == (4, 2)

    counts = pd.read_csv("counts.csv")
    assert counts.groupby("name")["count"].sum().to_dict() == {"door": 4, "queue": 4}
    assert counts["count"].isna().tolist() == (counts.coverage == "no video").tolist()


def test_the_command_prints_the_intervals_and_an_empty_one_is_zero(capsys):
    assert main([FILES[0], "--line", DOOR, "--interval", "3s", "-o", "a.xlsx"]) == 0
    printed = capsys.readouterr().err
    assert "Elapsed from the first frame" in printed
    assert re.search(r"0:00:03 +0:00:06 +0 +0 +0 +complete", printed)
    assert [(row["Start"], row["Total"]) for row in rows_of("a.xlsx", "Line door")] == [
        (timedelta(0), 2),
        (timedelta(seconds=3), 0),
        ("Total", 2),
    ]


def test_the_tag_is_the_clock_also_in_an_analysis_without_its_video():

    with av.open(FILES[0]) as plain, av.open("a.mp4", "w") as tagged:
        tagged.metadata["creation_time"] = "2026-01-31T22:59:57Z"
        stream = tagged.add_stream_from_template(plain.streams.video[0])
        for packet in filter(lambda packet: packet.size, plain.demux()):
            packet.stream = stream
            tagged.mux(packet)
    run_all("a.mp4", output="a.hawk", line=DOOR, timezone="Europe/Berlin")
    Path("a.mp4").unlink()
    with pytest.warns(UserWarning, match="plain background"):
        list(framehawk.run("a.hawk", output=["a.html", "a.xlsx"], heatmap="a.png", interval="1h"))
    assert [row["Start"] for row in rows_of("a.xlsx", "Line door")[:-1]] == [
        datetime(2026, 1, 31, 23),
        datetime(2026, 2, 1, 0),
    ]
    assert "creation_time tag, in time zone Europe/Berlin" in Page("a.html").text
    assert cv2.imread("a.png").shape == (300, 160, 3)


def test_a_resumed_run_gives_the_whole_report():
    outputs = {
        "output": ["out/r.xlsx", "out/r.html"],
        "events": "out/e.jsonl",
        "heatmap": "out/h.png",
        **SHOP,
    }

    def contents():
        return [Path(f"out/{name}").read_bytes() for name in ("r.html", "e.jsonl", "h.png")]

    run_all("in", **outputs)
    whole = contents()
    shutil.rmtree("out")
    Path(FILES[1]).rename("later.mp4")
    run_all("in", resume=True, **outputs)
    Path("later.mp4").rename(FILES[1])
    for skipped in [True, False], [True, True]:
        assert [each.skipped for each in run_all("in", resume=True, **outputs)] == skipped
        assert contents() == whole
    openpyxl.load_workbook("out/r.xlsx").save("out/r.xlsx")
    with pytest.raises(OutputError, match="exists"):
        run_all("in", resume=True, **outputs)


def test_a_report_names_what_it_lacks():
    Path("in/shop_20260504_080100.mp4").write_text("Not a video.")
    shutil.copy(FILES[0], "in/stray.mp4")
    summaries = run_all("in", output="r.html", **SHOP)
    assert [bool(each.error) for each in summaries] == [False, True, False, True]
    text = Page("r.html").text
    assert "Cannot read in/shop_20260504_080100.mp4" in text
    assert "in/stray.mp4 holds no time like" in text
    with closing(framehawk.run(list(FILES), output="stopped.html", **SHOP)) as results:
        next(results)
    text = Page("stopped.html").text
    assert f"{FILES[0]} was not analysed to its end" in text
    assert f"{FILES[1]} was not analysed, as the run was stopped" in text


def test_each_camera_of_a_project_has_its_own_shapes():
    Path("p.toml").write_text(
        f"""
        [[sources]]
        path = "{FILES[0]}"
        clock = 2026-05-04T08:00:00
        line.gate = [0, 150, 160, 150]
        [[sources]]
        path = "{FILES[1]}"
        clock = 2026-05-04T08:00:00
        line.gate = [160, 150, 0, 150]
        [outputs]
        counts = "c.csv"
        interval = "15min"
        heatmap = "h.png"
        output = ["r.xlsx"]
        """
    )
    assert main(["p.toml"]) == 0
    assert pd.read_csv("c.csv")["count"].tolist() == [2, 0, 0, 2]
    assert sum(name.startswith("Line gate") for name in openpyxl.load_workbook("r.xlsx").sheetnames) == 2
    assert np.hsplit(cv2.imread("h.png"), 2)[0].shape == (1800, 960, 3)


def test_a_recordings_start_is_not_given_to_another():
    with pytest.raises(UsageError, match="start of one recording, and there are 2"):
        run_all("in", clock="2026-05-04T08:00", output="r.xlsx")
    assert main([FILES[0], "--clock", "2020-01-01T08:00", "--line", DOOR, "--save-project", "p.toml"]) == 0
    for name, has_clock in zip(FILES, (True, False), strict=True):
        assert main(["p.toml", name, "--events", "e.csv", "--force"]) == 0
        assert pd.read_csv("e.csv").start_clock.notna().all() == has_clock


@pytest.mark.parametrize(
    "name", ["=1+1", "<script>alert(1)</script>", "<r>a</r>", "[a]:'é/門'*?" * 4, "x!A1"]
)
def test_names_stay_text(name):
    source = Path(FILES[0]).rename("=2+2 <b>.mp4")
    shapes = {"line": {name: [0, 150, 160, 150]}, "zone": {name: [0, 0, 160, 0, 160, 300]}}
    run_all(
        source,
        output=["r.xlsx", "r.html"],
        events="e.csv",
        counts="c.csv",
        interval="1h",
        frames=14,
        **shapes,
    )
    book = openpyxl.load_workbook("r.xlsx")
    assert not any(cell.data_type == "f" for sheet in book for row in sheet.iter_rows() for cell in row)
    assert {(row["Shape"], row["Recording"]) for row in rows_of("r.xlsx", "Events")} == {(name, str(source))}
    for table in "e.csv", "c.csv":
        assert not re.search(r'(^|,)"?=', Path(table).read_text("utf-8"), re.MULTILINE)
    page = Page("r.html")
    assert f"Line {name}" in page.text
    assert not page.tags & {"script", "r", "iframe", "object", "a"}
    assert all(link.startswith("data:") for link in page.links)
    assert not re.search(r"@import|url\((?!#)", Path("r.html").read_text("utf-8"))


def test_the_heat_is_where_objects_stood():
    *_, last = framehawk.run(FILES[0], heatmap="h.png")
    blue, _, red = cv2.split(cv2.imread("h.png")[:260].astype(int))
    y, x = np.unravel_index((red - blue).argmax(), red.shape)
    assert any(left < x < right and top < y < bottom for left, top, right, bottom in last.detections.xyxy)
    assert np.ptp(cv2.imread("h.png")[0], axis=1).max() == 0  # far from every centre


@pytest.mark.parametrize("source", [FILES[0], "a.hawk"])
def test_every_picture_is_covered(source):
    hiding = {"cascade": "haarcascade_frontalface_default", "anonymize": True, "cover_style": "fill"}
    first, *_ = framehawk.run(FILES[0], output="a.hawk", frames=8, **hiding)
    run_all(source, output="r.html", heatmap="h.png", frames=8, **({} if source == "a.hawk" else hiding))
    frame, _ = Page("r.html").pictures
    assert len(first.detections) == 2
    for left, top, right, bottom in first.detections.xyxy.astype(int):
        assert portraits()[top:bottom, left:right].std() > 20
        assert frame[top + 5 : bottom - 5, left + 5 : right - 5].std() < 3
        assert cv2.imread("h.png")[top + 3 : top + 5, left + 8 : right - 8].std(axis=1).max() < 8


def test_a_report_converts_one_frame(monkeypatch):
    converted, original = [], DecodedPicture.bgr
    monkeypatch.setattr(DecodedPicture, "bgr", lambda self: converted.append(1) or original(self))
    run_all(FILES[0], output=["a.hawk", "a.html", "a.xlsx"], heatmap="a.png", line=DOOR)
    run_all("a.hawk", output="b.html")
    assert len(converted) == 2


def test_a_live_source_is_on_the_real_clock_and_is_written_as_it_goes():
    def camera(request, closing):
        request.send_response(200)
        request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        request.end_headers()
        frames = walk()
        for frame in chain.from_iterable(repeat(frames + frames[::-1])):
            jpeg = cv2.imencode(".jpg", frame)[1].tobytes()
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            request.wfile.write(head.encode() + jpeg + b"\r\n")
            if closing.wait(0.04):
                return

    before = datetime.now(UTC) - timedelta(seconds=1)
    outputs = {"events": "e.jsonl", "counts": "c.csv", "interval": "1s", "line": DOOR}
    with http_server(camera) as url, closing(framehawk.run(url, frames=2000, **outputs)) as results:
        assert any(Path("e.jsonl").read_text() and Path("c.csv").read_text() for _ in results)
    events = [json.loads(line) for line in Path("e.jsonl").read_text().splitlines()]
    assert (
        before < datetime.fromisoformat(events[0]["start_clock"]) < datetime.now(UTC) + timedelta(seconds=5)
    )
    assert len({json.dumps(event) for event in events}) == len(events)
    assert pd.read_csv("c.csv")["count"].sum() == sum(event["kind"] == "crossing" for event in events)


def test_limits(monkeypatch):
    write_clip("long.mkv", walk()[:3], times=[0, 30_000, 60_000])
    with pytest.raises(UsageError, match="at most 50,000"):
        run_all("long.mkv", interval="1s", output="r.xlsx")
    assert not Path("r.xlsx").exists()
    monkeypatch.setattr(workbook, "MOST_EVENTS", 1)
    with pytest.warns(UserWarning, match="lists the first 1 events"):
        list(framehawk.run(FILES[0], output="r.xlsx"))
    assert len(rows_of("r.xlsx", "Events")) == 1
    assert rows_of("r.xlsx", "Objects in view")[-1]["face objects"] == 2


def test_nothing_found_is_a_report_of_zeros():
    run_all([np.zeros((40, 40, 3), np.uint8)] * 3, output=["r.xlsx", "r.html"], heatmap="h.png", line=DOOR)
    assert rows_of("r.xlsx", "Line door")[0]["Total"] == 0
    assert "0 crossings" in Page("r.html").text


def test_a_visit_that_lasts_into_the_next_recording_counts_once():
    write_clip("in/shop_20260504_080016.mp4", walk()[-1:] * 10, fps=5)
    run_all([FILES[0], "in/shop_20260504_080016.mp4"], **SHOP, counts="counts.csv", events="events.csv")
    [visits] = pd.read_csv("counts.csv").query("kind == 'visit'").to_dict("records")
    parts = pd.read_csv("events.csv").query("kind == 'visit'")
    assert (visits["count"], len(parts)) == (2, 4)
    assert visits["longest_dwell"] == pytest.approx(6 - parts.start[:2].min() + parts.end.iloc[-1])


@pytest.mark.parametrize("standing", [0, 1, 2, 3, 4, 5])
def test_a_crossing_counts_once_wherever_the_recordings_are_cut(standing):
    frames = walk()[:1] * standing + walk()[:20]  # the cut stays at 2 s
    names = "in/shop_20260504_090000.mp4", "in/shop_20260504_090002.mp4"
    write_clip(names[0], frames[:10], fps=5)
    write_clip(names[1], frames[10:], fps=5)
    run_all(names, **SHOP, counts="counts.csv")
    crossings = pd.read_csv("counts.csv").query("kind == 'crossing'")
    assert crossings.groupby("direction")["count"].sum().to_dict() == {"in": 2, "out": 0}


@pytest.mark.parametrize(("every", "is_told"), [(2, False), (20, True)])
def test_frames_too_far_apart_to_track_are_told_of(every, is_told):
    faces = np.hstack([portraits(), np.full((120, 1280, 3), 90, np.uint8)])
    frames = [np.roll(faces, 15 * index, axis=1) for index in range(every * 12)]
    [summary] = run_all(frames, track=True, every=every, fps=10)
    assert any("Take more frames" in warning for warning in summary.warnings()) == is_told
