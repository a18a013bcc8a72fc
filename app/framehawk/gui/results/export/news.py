"""What came of an export, and the way to its files."""

import html
import os
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QSizePolicy, QWidget

from framehawk.gui.results.export.request import Export
from framehawk.gui.results.runs import Outcome
from framehawk.gui.session import Session
from framehawk.wording import clock_text, counted

MOST_WARNINGS = 5
OPENED = {".html": "Open the report", ".xlsx": "Open the workbook"}


class FilesBar(QWidget):
    """A row under the picture. Unlike a message it stays, as a long run ends while the user is away."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.label = QLabel(textFormat=Qt.TextFormat.PlainText)
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.buttons: dict[str, QPushButton] = {}
        self._places: dict[str, Path] = {}  # by button
        row = QHBoxLayout(self)
        row.setContentsMargins(10, 6, 10, 0)
        row.addWidget(self.label, 1)
        for title in (*OPENED.values(), "Show the folder", "Close"):
            button = self.buttons[title] = QPushButton(title)
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.clicked.connect(
                self.hide if title == "Close" else lambda *_, title=title: self._open(title)
            )
            row.addWidget(button)
        self.hide()

    def tell(self, export: Export, outcome: Outcome) -> None:
        news, warnings = _news(export, outcome), _warnings(export, outcome)
        brief = warnings[:MOST_WARNINGS]
        if len(warnings) > len(brief):
            brief.append(f"There are {len(warnings) - len(brief)} more. Point at the row below to see all.")
        self._session.tell_written(news, brief)
        paths = [Path(name) for name in export.project.outputs.output]
        places = {OPENED[path.suffix]: path for path in paths if path.suffix in OPENED} | {
            "Show the folder": export.folder
        }
        self._places = {title: path for title, path in places.items() if os.path.exists(path)}  # noqa: PTH110
        for title, button in self.buttons.items():
            button.setVisible(title in self._places or title == "Close")
        self.label.setText(f"{counted(len(warnings), 'warning')}. {news}" if warnings else news)
        self.label.setToolTip("<p>" + "<br>".join(map(html.escape, [news, *warnings])))
        self.show()

    def _open(self, title: str) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._places[title])))


def _news(export: Export, outcome: Outcome) -> str:
    summaries, outputs = outcome.summaries, export.project.outputs
    frames, recalled = sum(each.frames for each in summaries), sum(each.recalled for each in summaries)
    if outcome.is_cancelled and not frames:
        return "Cancelled before anything was written"
    amount = counted(frames, "frame")
    if export.project.sources:
        amount += f" of {counted(sum(bool(each.frames) for each in summaries), 'recording')}"
    if outputs.clips:
        amount = f"{counted(sum(each.clips or 0 for each in summaries), 'clip')} from {amount}"
    names = [outputs.clips if name == outputs.clip_names else name for name in outputs.names]
    news = f"Exported {amount} to {names[0] if len(names) == 1 else export.folder}"
    if recalled:
        news += f", {recalled} of them without detecting again"
    return f"Cancelled. {news}" if outcome.is_cancelled else news


def _warnings(export: Export, outcome: Outcome) -> list[str]:
    warnings = list(outcome.warnings)
    if skipped := export.skipped():
        warnings.append(f"Skipped, as no video or image: {', '.join(Path(name).name for name in skipped)}")
    for summary in outcome.summaries:
        whose = f" of {Path(summary.source).name}" if export.project.sources else ""
        warnings += [
            f"Check {clock_text(start)} to {clock_text(end)}{whose}: {why}."
            for start, end, why in summary.to_check
        ]
    return warnings
