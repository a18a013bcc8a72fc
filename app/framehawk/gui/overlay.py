"""The figures in the picture's corner, and the key help."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from framehawk.gui.session import Session
from framehawk.gui.theme import ALERT, DEVICE_COLOURS, DEVICE_TITLES

DETECTOR_TITLES = {"cascade": "Cascade", "hog": "HOG", "maskrcnn": "Mask R-CNN"}
PLATE, TEXT, FAINT, NOTE = QColor(12, 14, 18, 200), QColor("#f2f4f7"), QColor("#aab2bd"), QColor("#ffd166")
MARGIN, PADDING = 10, 9
MIDDLE = Qt.AlignmentFlag.AlignVCenter


class Figures(NamedTuple):
    device: str | None  # the one that made the result on show
    headline: str
    lines: list[str]
    notes: list[str]  # what needs attention


def figures_of(session: Session) -> Figures:
    player, scene = session.player, session.scene
    rate = "Paused" if session.playback.paused else f"{session.history.shown_per_second():.1f} frames/s"
    if scene is None or (result := scene.shown.result) is None:
        return Figures(None, rate, [], _notes(session))
    settings, lines = scene.shown.settings, []
    if typical := session.history.typical(result.device):
        timings = result.timings if session.playback.paused else typical
        seconds = max(timings.preprocess + timings.detect, 1e-6)
        lines.append(
            f"Detection {milliseconds(seconds)}, enough for {1 / seconds:.{int(seconds > 0.1)}f} frames/s"
        )
    by_default = settings.anonymize and not settings.detector
    detector = "People and faces" if by_default else DETECTOR_TITLES[settings.detector_name]
    shape = [detector, "{}\u00d7{}".format(*result.view.output_wh)]
    if len(result.view.angles) > 1:
        shape.append(f"{len(result.view.angles)} angles")
    elif result.view.is_turned:
        shape.append(f"{result.view.angles[0]:g}°")
    mode = ["One" if settings.largest else "Multi", f"Filter {'on' if settings.filter else 'off'}"]
    lines += [" · ".join(shape), " · ".join([*mode, f"{len(result.detections)} found"])]
    if result.counts:
        doubt = f", approximate: {scene.shown.skipped} frames skipped" if scene.shown.skipped else ""
        lines.append(f"{result.counts.tracks} tracked so far{doubt}")
    notes = _notes(session)
    if result.too_flat and not player.problem:
        notes.append("Too little contrast; try Normalize")
    return Figures(result.device, rate, lines, notes)


def _notes(session: Session) -> list[str]:
    player = session.player
    warming = player.devices.warming
    notes = [
        "Detection has stopped"
        if player.problem
        else warming and f"Warming up the {DEVICE_TITLES[warming]}…",
        session.playback.is_opening and "Opening…",
        session.source and session.source.status,
        player.recorder and f"Recording, {player.recorder.frames} frames",
    ]
    return [note for note in notes if isinstance(note, str) and note]


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.{0 if seconds >= 0.1 else 1 if seconds >= 0.001 else 2}f} ms"


def paint_figures(painter: QPainter, figures: Figures, is_recording: bool) -> None:
    plain = painter.font()
    bold = sized(plain, 1.1, bold=True)
    metrics, bold_metrics = QFontMetricsF(plain), QFontMetricsF(bold)
    chip = DEVICE_TITLES[figures.device] if figures.device else ""
    chip_width = bold_metrics.horizontalAdvance(chip) + 14 if chip else 0
    indent = chip_width + 8 if chip else 0
    rows = [(line, FAINT) for line in figures.lines] + [(note, NOTE) for note in figures.notes]
    widest = max([indent + bold_metrics.horizontalAdvance(figures.headline) + 20 * is_recording]
                 + [metrics.horizontalAdvance(text) for text, _ in rows])  # fmt: skip
    width = math.ceil(widest / 24) * 24  # so that the plate does not twitch with every digit
    head, step = bold_metrics.height() + 4, metrics.height() + 2
    height = head + (4 + step * len(rows) if rows else 0)
    _plate(painter, QRectF(MARGIN, MARGIN, width + 2 * PADDING, height + 2 * PADDING), PLATE)

    left = top = MARGIN + PADDING
    painter.setFont(bold)
    if figures.device:
        _plate(painter, QRectF(left, top, chip_width, head), DEVICE_COLOURS[figures.device], 4)
    if is_recording:
        _plate(painter, QRectF(left + width - 12, top + head / 2 - 6, 12, 12), ALERT)
    painter.setPen(TEXT)
    painter.drawText(QRectF(left, top, chip_width, head), Qt.AlignmentFlag.AlignCenter, chip)
    painter.drawText(QRectF(left + indent, top, width, head), MIDDLE, figures.headline)
    painter.setFont(plain)
    for number, (text, colour) in enumerate(rows):
        painter.setPen(colour)
        painter.drawText(QRectF(left, top + head + 4 + number * step, width, step), MIDDLE, text)


def paint_help(painter: QPainter, rows: Sequence[tuple[str, str]], area: QRectF) -> None:
    """`rows` are a key and what it does, or no key and a heading. It shrinks to fit the area."""
    plain = painter.font()
    bold = sized(plain, 1, bold=True)
    step, gap = QFontMetricsF(plain).height() * 1.45, 22
    headings = [number for number, (key, _) in enumerate(rows) if not key]
    split = min(headings, key=lambda number: abs(number - len(rows) / 2))
    columns = rows[:split], rows[split:]
    key_widths = [max(QFontMetricsF(bold).horizontalAdvance(key) for key, _ in each) + 14 for each in columns]
    text_widths = [max(QFontMetricsF(plain).horizontalAdvance(text) for _, text in each) for each in columns]
    width, height = sum(key_widths + text_widths) + 3.5 * gap, max(map(len, columns)) * step + 1.5 * gap

    painter.save()
    painter.translate(area.center())
    shrink = min((area.width() - MARGIN) / width, (area.height() - MARGIN) / height, 1.15)
    painter.scale(shrink, shrink)
    painter.translate(QPointF(-width, -height) / 2)
    _plate(painter, QRectF(0, 0, width, height), QColor(12, 14, 18, 235), 10)
    left = float(gap)
    for column, key_width, text_width in zip(columns, key_widths, text_widths, strict=True):
        for number, (key, text) in enumerate(column):
            row = QRectF(left, 0.75 * gap + number * step, width, step)
            painter.setFont(bold)
            painter.setPen(TEXT if key else DEVICE_COLOURS["cpu"].lighter(125))
            painter.drawText(row, MIDDLE, key or text)
            if key:
                painter.setFont(plain)
                painter.setPen(FAINT)
                painter.drawText(row.translated(key_width, 0), MIDDLE, text)
        left += key_width + text_width + 1.5 * gap
    painter.restore()


def sized(font: QFont, factor: float, bold: bool = False) -> QFont:
    font = QFont(font)
    font.setPointSizeF(max(font.pointSizeF(), 6) * factor)
    font.setBold(bold)
    return font


def _plate(painter: QPainter, area: QRectF, colour: QColor, radius: float = 6) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawRoundedRect(area, radius, radius)
