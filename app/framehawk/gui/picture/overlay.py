"""The figures in the picture's corner."""

import math
from collections.abc import Sequence
from time import perf_counter
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from framehawk.gui.session import Session
from framehawk.gui.theme import DEVICE_COLOURS, DEVICE_TITLES
from framehawk.gui.words import in_users_words, sought_by
from framehawk.project.project import Project
from framehawk.project.specs import DetectorSpec
from framehawk.wording import counted

PLATE, TEXT, FAINT, NOTE = QColor(12, 14, 18, 200), QColor("#f2f4f7"), QColor("#c3c9d2"), QColor("#ffd166")
MARGIN, PADDING = 8, 7
LONG_WARM_UP, LONG_COUNT = 4, 0.3  # seconds
MIDDLE = Qt.AlignmentFlag.AlignVCenter


class Figures(NamedTuple):
    device: str | None  # the one that made the result on show
    headline: str
    timing: str
    facts: list[str]
    notes: list[str]  # what needs attention


def figures_of(session: Session) -> Figures:
    scene, notes = session.scene, _notes(session)
    per_second = session.history.frames_per_second(also_unpainted=session.player.fast)
    rate = "Paused" if session.transport.paused else f"{per_second:.1f} frames/s"
    if scene is None or (result := scene.display.result) is None:
        return Figures(None, rate, "", [], notes)
    project, view, record = scene.display.project, scene.display.view, result.record
    specs = project.specs
    filters = {spec.filter for spec in specs if spec.uses("filter")}
    timings = (
        result.timings
        if session.transport.paused
        else session.history.typical(result.device) or result.timings
    )
    seconds = max(timings.preprocess + timings.detect, 1e-6)
    timing = f"Detection {milliseconds(seconds)}, enough for {1 / seconds:.{int(seconds > 0.1)}f} frames/s"
    if scene.display.is_recalled:
        timing = "From the stored analysis"
    elif record.by_opencv:
        timing = "OpenCV stands in while the detector compiles, once"
    facts = [
        f"Find: {sought_by(project)}",
        titles_of(specs),
        "{}\u00d7{}".format(*view.output_wh),
        f"{len(view.angles)} angles"
        if len(view.angles) > 1
        else f"{view.angles[0]:g}°"
        if view.is_turned
        else "",
        "One" if all(spec.largest for spec in specs) else "Multi",
        f"Filter {'on' if all(filters) else 'off'}" if filters else "",
        f"{len(result.detections)} found",
        f"{result.counts.tracks} tracked" if result.counts else "",
    ]
    if result.counts and scene.display.skipped:
        notes.append(f"Counts are approximate: {counted(scene.display.skipped, 'frame')} skipped")
    if record.doubt:
        notes.append(f"Check this frame: {in_users_words(record.doubt)}")
    if record.too_flat:
        notes.append("Too little contrast; try Normalize, under Preprocessing")
    elif hint := _hint(session, project):
        notes.append(hint)
    device = result.device if result.device in DEVICE_TITLES else None  # an analysis may name any
    return Figures(device, rate, timing, list(filter(None, facts)), notes)


def _hint(session: Session, project: Project) -> str | None:
    """The default detector's stray finds do not silence it, as its user may never have wanted faces."""
    history = session.history
    if project.is_hiding or not history.finds_nothing(is_paused=session.transport.paused):
        return None
    if not (project.find or project.detectors):
        return f"No {sought_by(project)} found. To look for people or vehicles, use Find"
    if history.has_found or history.marks.any():
        return None
    return f"Nothing found so far. Check Find{', or lower Confidence' if project.networks else ''}"


def titles_of(specs: Sequence[DetectorSpec]) -> str:
    return " + ".join(spec.caption for spec in specs)


def _notes(session: Session) -> list[str]:
    player = session.player
    warming = player.devices.warming
    counting_since = player.findings and player.findings.counting_since
    planning_since = player.findings and player.findings.covering.waiting_since
    notes = [
        "Detection has stopped"
        if player.problem
        else warming and f"Warming up the {DEVICE_TITLES[warming]}…",
        warming and session.warming_for > LONG_WARM_UP and "Only the first start takes this long",
        perf_counter() - (counting_since or math.inf) > LONG_COUNT and "Counting the earlier frames…",
        perf_counter() - (planning_since or math.inf) > LONG_COUNT and "Planning the covers up to here…",
        session.scene and session.scene.is_original and "The original, without covers",
        session.transport.is_opening and "Opening…",
        session.source and session.source.status,
        player.recorder and f"● Recording, {counted(player.recorder.frames, 'frame')}",
    ]
    return [note for note in notes if isinstance(note, str) and note]


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.{0 if seconds >= 0.1 else 1 if seconds >= 0.001 else 2}f} ms"


def paint_figures(painter: QPainter, figures: Figures, room: float) -> QRectF:
    """Two lines where `room` allows, so that little of the picture is hidden. Gives their area."""
    plain = painter.font()
    bold = sized(plain, 1.05, bold=True)
    advance, bold_advance = QFontMetricsF(plain).horizontalAdvance, QFontMetricsF(bold).horizontalAdvance
    chip = DEVICE_TITLES[figures.device] if figures.device else ""
    chip_width = bold_advance(chip) + 14 if chip else 0
    indent = chip_width + 8 if chip else 0
    head_width = indent + _steady(bold_advance(figures.headline))
    room -= 2 * (MARGIN + PADDING)
    beside = figures.timing if head_width + 10 + advance(figures.timing) < room else ""
    lines = [figures.timing] if figures.timing != beside else []
    for number, fact in enumerate(figures.facts):
        if number and advance(joined := f"{lines[-1]} · {fact}") < room:
            lines[-1] = joined
        else:
            lines.append(fact)
    rows = [(line, FAINT) for line in lines] + [(note, NOTE) for note in figures.notes]
    width = _steady(max([head_width + 10 + advance(beside), *(advance(text) for text, _ in rows)]))
    head, step = QFontMetricsF(bold).height() + 4, QFontMetricsF(plain).height() + 2
    height = head + (2 + step * len(rows) if rows else 0)
    area = QRectF(MARGIN, MARGIN, width + 2 * PADDING, height + 2 * PADDING)
    paint_plate(painter, area, PLATE)

    left = top = MARGIN + PADDING
    if figures.device:
        paint_plate(painter, QRectF(left, top, chip_width, head), DEVICE_COLOURS[figures.device], 4)
    painter.setPen(TEXT)
    painter.drawText(QRectF(left + head_width + 10, top, width, head), MIDDLE, beside)
    painter.setFont(bold)
    painter.drawText(QRectF(left, top, chip_width, head), Qt.AlignmentFlag.AlignCenter, chip)
    painter.drawText(QRectF(left + indent, top, width, head), MIDDLE, figures.headline)
    painter.setFont(plain)
    for number, (text, colour) in enumerate(rows):
        painter.setPen(colour)
        painter.drawText(QRectF(left, top + head + 3 + number * step, width, step), MIDDLE, text)
    return area


def _steady(width: float) -> int:
    """So that the layout does not twitch with every digit."""
    return math.ceil(width / 16) * 16


def sized(font: QFont, factor: float, bold: bool = False) -> QFont:
    font = QFont(font)
    font.setPointSizeF(max(font.pointSizeF(), 6) * factor)
    font.setBold(bold)
    return font


def paint_plate(painter: QPainter, area: QRectF, colour: QColor, radius: float = 6) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawRoundedRect(area, radius, radius)
