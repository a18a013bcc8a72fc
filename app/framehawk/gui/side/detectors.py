"""Chooses which of several detectors the panel shows, and adds and removes them."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QToolButton, QWidget

from framehawk.gui.editing import with_another_detector
from framehawk.gui.picture.overlay import titles_of
from framehawk.gui.session import Session
from framehawk.gui.side.editors import short_name


class DetectorList(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._titles: list[str] = []
        self.chooser = QComboBox()
        self.chooser.setAccessibleName("Detectors")
        self.chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.chooser.activated.connect(session.select)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(4)
        row.addWidget(self.chooser, 1)
        self.add, self.remove = QToolButton(), QToolButton()
        for button, text, tip in (
            (self.add, "+", "Add a detector"),
            (self.remove, "\u2212", "Remove this detector"),
        ):
            button.setText(text)
            button.setToolTip(tip)
            button.setAccessibleName(tip)
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            row.addWidget(button)
        self.add.clicked.connect(self._add)
        self.remove.clicked.connect(
            lambda: session.edit(
                lambda project: project.with_own(session.selected, None), "removing a detector"
            )
        )
        session.changed.connect(self._show)
        self._show()

    def _add(self) -> None:
        if self._session.edit(with_another_detector, "adding a detector"):
            self._session.select(len(self._session.project.detectors) - 1)

    def _show(self) -> None:
        project = self._session.project
        specs = project.specs
        if len(project.detectors) < 2:
            titles = [titles_of(specs)]
        else:
            titles = [
                f"{number} of {len(specs)}: {spec.title}, {short_name(Path(spec.model_name).stem)}"
                for number, spec in enumerate(specs, 1)
            ]
        if titles != self._titles:
            self._titles = titles
            self.chooser.clear()
            self.chooser.addItems(titles)
        self.chooser.setCurrentIndex(self._session.selected)
        self.chooser.setEnabled(len(titles) > 1)
        self.remove.setEnabled(len(titles) > 1)
