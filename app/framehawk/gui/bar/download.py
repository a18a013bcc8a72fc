"""A row under the picture, for as long as a model is being downloaded."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QLabel, QProgressBar, QPushButton, QWidget

from framehawk.gui.session import Session

STEPS = 1000


class DownloadBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._supply = session.player.supply
        self.label = QLabel(textFormat=Qt.TextFormat.PlainText)
        self._bar = QProgressBar(textVisible=False)
        self.cancel = QPushButton("Cancel")
        self.cancel.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.cancel.clicked.connect(lambda: self._supply.cancel())
        row = QHBoxLayout(self)
        row.setContentsMargins(10, 6, 10, 0)
        row.addWidget(self.label)
        row.addWidget(self._bar, 1)
        row.addWidget(self.cancel)
        session.ticked.connect(self._show)
        self.hide()

    def _show(self) -> None:
        download = self._supply.download
        self.setVisible(download is not None)
        if download:
            model, done, total = download
            share = f": {done / 1e6:.1f} of {total / 1e6:.1f} MB" if total else "…"
            self.label.setText(f"Getting {model}{share}")
            self._bar.setMaximum(STEPS if total else 0)
            self._bar.setValue(STEPS * done // (total or 1) if total else 0)
