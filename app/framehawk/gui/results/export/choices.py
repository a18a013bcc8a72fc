"""Every output that the window offers, and the rows in which they are chosen."""

from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLabel, QWidget

from framehawk.errors import UsageError
from framehawk.outputs.names import STEM


class Choice(NamedTuple):
    title: str
    option: str
    names: str  # one for each format, with * for the input's
    tip: str
    is_per_input: bool = False


GROUPS = {
    "Results": (
        Choice("Workbook", "output", "*.xlsx", "Counts for each interval, with a chart."),
        Choice("Report", "output", "*.html", "One page with charts, the shapes and the settings."),
        Choice("Events", "events", "*-events.csv *-events.jsonl", "A row for each crossing or visit."),
        Choice("Clips", "clips", "*-clips", "A folder with a short video around each event."),
        Choice("Heat map", "heatmap", "*-heatmap.png", "Where objects spent their time."),
    ),
    "Footage": (
        Choice("Video", "output", "*-export.mp4 *-export.mkv *-export.avi", "Every frame.", True),
        Choice("Pictures", "output", "pictures/*.png pictures/*.jpg", "A file for each frame.", True),
    ),
    "Data": (
        Choice("Detections", "output", "*.csv *.jsonl *.json", "As a table, as JSON Lines, or as COCO."),
        Choice("Tracks", "output", "*.txt", "In the MOT format.", True),
        Choice("Counts", "counts", "*-counts.csv", "A row for every frame or, with an interval, for each."),
        Choice("Data set", "output", "*-dataset/data.yaml", "Pictures and labels in YOLO's format."),
        Choice("Analysis", "output", "*-export.hawk", "All that was found, without pixels.", True),
    ),
}
CHOICES = {choice.title: choice for choices in GROUPS.values() for choice in choices}


class Choices(QWidget):
    """A tick and a file name for each output. The name's arrow offers the other formats."""

    changed = Signal()

    def __init__(self, has_several_inputs: bool) -> None:
        super().__init__()
        self.ticks: dict[str, QCheckBox] = {}
        self.names: dict[str, QComboBox] = {}
        self._has_several_inputs = has_several_inputs
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(3)
        grid.setColumnStretch(2, 1)
        for group, choices in GROUPS.items():
            grid.addWidget(QLabel(f"<b>{group}</b>"), first := grid.rowCount(), 0)
            for row, choice in enumerate(choices, first):
                tick = self.ticks[choice.title] = QCheckBox(choice.title)
                tick.setToolTip(choice.tip)
                name = self.names[choice.title] = QComboBox(editable=True)
                name.setAccessibleName(f"{choice.title}: file name")
                name.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
                name.setCompleter(None)  # type: ignore[arg-type]
                name.setEnabled(False)
                tick.toggled.connect(name.setEnabled)
                tick.toggled.connect(self.changed)
                grid.addWidget(tick, row, 1, Qt.AlignmentFlag.AlignVCenter)
                grid.addWidget(name, row, 2)

    @property
    def ticked(self) -> list[str]:
        return [title for title, tick in self.ticks.items() if tick.isChecked()]

    def tick(self, titles: list[str]) -> None:
        for title, tick in self.ticks.items():
            tick.setChecked(title in titles)

    def suggest_names(self, stem: str) -> None:
        """Names that the user has typed stay."""
        for title, name in self.names.items():
            if not name.count() or name.findText(name.currentText()) >= 0:
                choice, place = CHOICES[title], max(name.findText(name.currentText()), 0)
                start = STEM if choice.is_per_input and self._has_several_inputs else stem
                name.clear()
                name.addItems([each.replace("*", start) for each in choice.names.split()])
                name.setCurrentIndex(place)

    def options(self, folder: Path) -> dict[str, Any]:
        """They take the place of all of a project's own outputs."""
        options: dict[str, Any] = {choice.option: None for choice in CHOICES.values()} | {"output": []}
        for title in self.ticked:
            if not (name := self.names[title].currentText().strip()):
                raise UsageError(f"{title} needs a name.")
            path, option = str(folder / name), CHOICES[title].option
            options[option] = [*options[option], path] if option == "output" else path
        return options
