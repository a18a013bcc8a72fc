"""The export dialog's fields for folders, the range of time and the clips' margins."""

import os
from functools import partial
from math import floor
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import (
    QDoubleSpinBox,
    QFileDialog,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPushButton,
    QWidget,
)

from framehawk.errors import UsageError
from framehawk.gui.session import Session
from framehawk.project.kinds import Number
from framehawk.project.project import OPTIONS
from framehawk.project.sections import OutputOptions
from framehawk.wording import clock_text


class Row(QWidget):
    def __init__(self, *widgets: QWidget, fills: bool = True) -> None:
        super().__init__()
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        for widget in widgets:
            row.addWidget(widget)
        if not fills:
            row.addStretch()


class FolderField(Row):
    def __init__(self, title: str) -> None:
        field, button = QLineEdit(), QPushButton("Choose…", autoDefault=False)
        super().__init__(field, button)
        self.field, self.button = field, button
        field.setAccessibleName(title)
        button.clicked.connect(partial(self._choose, title))

    @property
    def name(self) -> str:
        return os.path.expanduser(self.field.text().strip())  # noqa: PTH111 (Path raises on unknown users)

    def suggest(self, folder: Path) -> None:
        """Unless the user has named one."""
        if not self.field.isModified():
            self.field.setText(str(folder))

    def _choose(self, title: str) -> None:
        near = Path(self.name).absolute()
        start = next(filter(os.path.isdir, (near, *near.parents)))
        chooser = QFileDialog(self, title, str(start), fileMode=QFileDialog.FileMode.Directory)
        chooser.fileSelected.connect(self._take)
        chooser.finished.connect(chooser.deleteLater)
        chooser.open()

    def _take(self, name: str) -> None:
        self.field.setText(name)
        self.field.setModified(True)


class RangeFields(Row):
    def __init__(self, session: Session) -> None:
        start, end = QLineEdit(placeholderText="the start"), QLineEdit(placeholderText="the end")
        span, parts = session.project.input, list[QWidget]()
        for title, field, seconds in (("From", start, span.start), ("to", end, span.end)):
            field.setText(clock_text(seconds) if seconds else "")
            field.setAccessibleName(title)
            here = QPushButton("Here", autoDefault=False)
            here.setToolTip("The time of the frame on show")
            here.clicked.connect(partial(_take_time, session, field))
            parts += [QLabel(title), field, here]
        super().__init__(*parts)
        self.start, self.end = start, end

    def options(self) -> dict[str, Any]:
        span = {}
        for name, title, field in (("start", "From", self.start), ("end", "To", self.end)):
            try:
                span[name] = OPTIONS[name].kind.parse(text) if (text := field.text().strip()) else None
            except ValueError as expected:
                raise UsageError(f"{title} takes {expected}, not {text!r}.") from None
        if span["end"] is not None and span["end"] <= (span["start"] or 0):
            raise UsageError("The range must end after it begins.")
        return span | {"frames": None}


class ClipMargins(Row):
    def __init__(self, outputs: OutputOptions) -> None:
        boxes, parts = {}, list[QWidget]()
        for name, words in (("clip_before", "seconds before each event, and"), ("clip_after", "after it")):
            kind = OPTIONS[name].kind
            assert isinstance(kind, Number)
            box = boxes[name] = QDoubleSpinBox(decimals=1, minimum=kind.low, maximum=kind.high)
            box.setValue(getattr(outputs, name))
            parts += [box, QLabel(words)]
        super().__init__(*parts, fills=False)
        self._boxes = boxes

    def options(self) -> dict[str, Any]:
        return {name: box.value() if self.isVisible() else None for name, box in self._boxes.items()}


def _take_time(session: Session, field: QLineEdit) -> None:
    if scene := session.scene:  # rounded down, so that this frame is the first at or after it
        field.setText(clock_text(floor(round(100 * scene.display.frame.time, 6)) / 100))
