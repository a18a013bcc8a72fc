"""A traffic count, a shop's day and a search of CCTV, each from the window alone, by mouse and keys.

The footage is drawn, and a detector of colours stands in for the network, so that the truth is known.
"""

from datetime import datetime

import cv2
import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLineEdit

from clips import beep_times, frame_times, write_clip
from framehawk.cli.main import main
from framehawk.detections import Detections
from framehawk.gui.results.export.dialog import ExportDialog
from framehawk.project.specs.cascade import NEIGHBOURS

CLASSES = "car", "truck", "person"  # blue, green and red
FPS, SIDE = 5, 30
LEFT = Qt.MouseButton.LeftButton


def film(path, seconds, ways, scale=1, **options):
    """Each way is a class, and the times and places that its centre passes."""
    images = np.zeros((seconds * FPS, 240, 320, 3), np.uint8)
    for label, *stops in ways:
        times, xs, ys = np.transpose(stops)
        for frame in range(round(times[0] * FPS), round(times[-1] * FPS) + 1):
            x, y = (round(np.interp(frame / FPS, times, each)) - SIDE // 2 for each in (xs, ys))
            images[frame, y : y + SIDE, x : x + SIDE, CLASSES.index(label)] = 255
    path.parent.mkdir(exist_ok=True)
    images = [cv2.resize(image, None, fx=scale, fy=scale) for image in images]
    write_clip(path, images, fps=FPS, options={"preset": "ultrafast"}, **options)
    return path


def coloured_boxes(image):
    rows = [
        (x, y, x + width, y + height, channel)
        for channel in range(len(CLASSES))
        for outline in cv2.findContours(np.uint8(image[..., channel] > 128), 0, cv2.CHAIN_APPROX_SIMPLE)[0]
        for x, y, width, height in [cv2.boundingRect(outline)]
    ]
    table = np.array(rows, np.float32).reshape(-1, 5)
    scores, classes = np.full(len(table), 20, np.float32), table[:, 4].astype(np.int32)
    return Detections(table[:, :4].copy(), scores, classes, CLASSES, score_kinds=(NEIGHBOURS,))


@pytest.fixture
def start(launch, engines):
    engines.find = coloured_boxes

    def start(source):
        user = launch(source)
        user.sees()
        user.press("P")
        user.sees()
        return user

    return start


def push(user, parent, title):
    [button] = [each for each in parent.findChildren(QAbstractButton) if each.text() == title]
    user.until(button.isEnabled)
    user.click(button)


def draw(user, tool, name, *corners):
    push(user, user.window.panel, tool)
    if tool == "Line":
        user.drag(user.canvas, *(user.on_screen(*corner) for corner in corners))
    else:
        for corner in (*corners, corners[0]):
            QTest.mouseClick(user.canvas, LEFT, pos=user.on_screen(*corner))
    fields = user.window.shapes.rows.findChildren(QLineEdit)
    user.type_in(next(each for each in fields if each.text() == f"{tool.lower()} 1"), name)
    user.sees()


def analyse(user):
    push(user, user.window.panel, "Analyse")
    return user.sees_results()


def choose(user, field, start_of_title):
    """From the list behind the field's arrow."""
    user.click(field.findChild(QAbstractButton))
    menu = QApplication.activePopupWidget()
    [action] = [each for each in menu.actions() if each.text().startswith(start_of_title)]
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())


def export(user, *titles):
    dialog = user.window.findChild(ExportDialog)
    for title, tick in dialog.choices.ticks.items():
        if tick.isChecked() != (title in titles):
            user.click(tick)
    assert user.confirm_export(dialog) is None
    return user.end_of_run()


def figures(workbook, sheet):
    """By the start of each interval, and by column."""
    titles, *rows = openpyxl.load_workbook(workbook, data_only=True)[sheet].iter_rows(values_only=True)
    return {row[0]: dict(zip(titles, row, strict=True)) for row in rows}


def test_vehicles_by_class_and_direction_for_every_15_minutes(start, tmp_path):
    def down(label, time, x):
        return label, (time, x, 30), (time + 4, x, 210)

    def up(label, time, x):
        return label, (time, x, 210), (time + 4, x, 30)

    ways = (
        down("car", 0, 60),
        down("truck", 2, 120),
        up("car", 4, 260),
        down("car", 10, 60),
        up("truck", 12, 200),
    )
    user = start(film(tmp_path / "north_20260504_075950.mp4", 18, ways))
    draw(user, "Line", "road", (10, 120), (150, 120))
    view = analyse(user)
    assert view.headline.text() == "3 crossings: 3 in, 0 out"
    user.sees()
    user.drag(user.canvas, user.on_screen(150, 120), user.on_screen(310, 120))  # over both carriageways
    assert user.sees_results().headline.text() == "5 crossings: 3 in, 2 out"
    choose(user, view.times.fields["interval"], "15min")
    choose(user, view.times.fields["clock"], "From the file's name: 2026-05-04 07:59:50")
    shown = user.cells(user.sees_results().intervals)
    QTest.mouseClick(view.tabs.tabBar(), LEFT, pos=view.tabs.tabBar().tabRect(1).center())
    assert [chart.isValid() for _, chart in user.until(lambda: view.charts.shown)] == [True, True]
    user.click(view.export)
    assert "90 of them without detecting" in export(user, "Workbook")

    workbook = tmp_path / "results" / "north_20260504_075950.xlsx"
    table, columns = figures(workbook, "Line road"), ("car in", "truck in", "car out", "truck out")
    quarters = datetime(2026, 5, 4, 7, 45), datetime(2026, 5, 4, 8)
    assert [[table[start][each] for each in columns] for start in quarters] == [[1, 1, 1, 0], [1, 0, 0, 1]]
    assert any(sheet._charts for sheet in openpyxl.load_workbook(workbook))
    written = [[str(cell) for cell in table[start].values()] for start in ("Total", *quarters)]
    assert [row[2:9] for row in shown] == [row[2:9] for row in written]


def test_a_door_and_a_queue_are_saved_and_applied_to_the_next_days_folder(start, tmp_path):
    def customer(time, wait):
        """Passes the door at x = 100, and is in the queue from x = 200 on, for `wait` + 2 seconds."""
        return (
            "person",
            (time, 30, 120),
            (time + 3.5, 250, 120),
            (time + 3.5 + wait, 250, 120),
            (time + 5.5 + wait, 250, 25),
        )

    user = start(film(tmp_path / "shop_20260504_090000.mp4", 1, ()))
    draw(user, "Line", "door", (100, 230), (100, 10))
    draw(user, "Zone", "queue", (200, 80), (300, 80), (300, 180), (200, 180))
    push(user, user.window.panel, "Results")
    choose(user, user.window.results.view.times.fields["clock"], "From the file's name")
    user.name_file("save", project := tmp_path / "shop.toml")
    user.leave()

    folder = tmp_path / "tuesday"
    film(folder / "shop_20260505_090000.mp4", 9, [customer(0, 2)])
    film(folder / "shop_20260505_110000.mp4", 12, [customer(0, 6)], scale=2)
    user = start(project)
    dialog = user.open_export("folder")
    user.click(dialog.recordings.button)
    chooser = dialog.findChild(QFileDialog)
    chooser.fileSelected.emit(str(folder))
    chooser.reject()
    choose(user, dialog.times.fields["interval"], "1h")
    assert "of 2 recordings" in export(user, "Workbook", "Report", "Events", "Heat map")
    assert user.window.results.files.buttons["Open the report"].isVisible()

    results, hours = folder / "results", [datetime(2026, 5, 5, hour) for hour in (9, 10, 11)]
    door, queue = (figures(results / "tuesday.xlsx", sheet) for sheet in ("Line door", "Zone queue"))
    assert [door[hour]["person in"] for hour in hours] == [1, None, 1]
    dwell = [queue[hour]["Mean dwell (s)"] for hour in hours[::2]]
    assert dwell == pytest.approx([2 + 2, 6 + 2], abs=0.4)
    assert "Zone queue" in (results / "tuesday.html").read_text()
    colourful = np.ptp(cv2.resize(cv2.imread(str(results / "tuesday-heatmap.png")), (320, 240)), axis=2) > 60
    assert (colourful[135, 250], colourful[30, 60]) == (True, False)
    assert main([str(project), str(folder), "--events", str(tmp_path / "typed.csv")]) == 0
    assert (tmp_path / "typed.csv").read_text() == (results / "tuesday-events.csv").read_text()


def test_the_moments_when_someone_enters_are_jumped_to_and_saved_as_clips(start, tmp_path):
    def intruder(time):
        return "person", (time, 100, 120), (time + 2, 240, 120)  # at x = 205 after 1.5 s

    passer_by = "person", (15, 30, 30), (19, 280, 30)
    user = start(film(tmp_path / "yard.mp4", 36, [intruder(5), passer_by, intruder(28)], beep_at=6))
    draw(user, "Zone", "gate", (205, 90), (300, 90), (300, 180), (205, 180))
    events = analyse(user).events
    assert [row[:3] for row in user.cells(events.view)] == [
        [time, "gate", "person"] for time in ("0:00:07", "0:00:30")
    ]
    user.press("Home", "N", "N")
    assert user.sees().frame.time == pytest.approx(29.6)
    user.click_row(events.view, 0)
    assert user.sees().frame.time == pytest.approx(6.6)
    push(user, user.window.panel, "Export…")
    assert "2 clips" in export(user, "Clips")

    first, second = sorted(tmp_path.glob("results/yard-clips/*.mp4"))
    assert [len(frame_times(clip)) / FPS for clip in (first, second)] == pytest.approx([6.4] * 2, abs=0.3)
    assert beep_times(first)[0] == pytest.approx(6 - 3.6, abs=0.1)
