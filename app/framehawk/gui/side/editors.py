"""A control for each kind of option.

An editor hands what the user entered to `commit`, which validates it, and shows values only
through `show_value`. Editors keep the keyboard only while the user types in them.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QObject, QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QCheckBox,
    QComboBox,
    QFileDialog,
    QInputDialog,
    QLineEdit,
    QWidget,
)

from framehawk.gui.theme import ALERT
from framehawk.gui.words import title_of
from framehawk.project.catalogue import HUB
from framehawk.project.kinds import Choice, File, Flag, Model, Number, Repeated, Size
from framehawk.project.options import Option
from framehawk.project.specs import MASKRCNN

Commit = Callable[[Any], object]  # gives False if it refuses the value

SIZE_STEP = 1.1
BROWSE = "Open a file…"
FROM_HUB = "From Hugging Face…"
SEPARATOR = ";"
REFUSED_STYLE = f"QLineEdit {{ color: {ALERT.name()} }}"


def editor_for(option: Option, commit: Commit) -> "_Switch | _Chooser | _Stepper | Field":
    kind = option.kind.each if isinstance(option.kind, Repeated) else option.kind  # one detector at a time
    if isinstance(kind, Flag):
        return _Switch(commit)
    if isinstance(kind, Choice):
        return _Chooser(option, commit, {name: name for name in kind.choices if name != MASKRCNN})
    if isinstance(kind, File):
        names = kind.names() if isinstance(kind, Model) else ()
        return _Chooser(option, commit, {short_name(name): name for name in names}, browses=True)
    return _Stepper(option, commit) if isinstance(kind, Number | Size) else Field(option, commit)


def short_name(name: str) -> str:
    return name.replace("haarcascade_", "Haar ").replace("lbpcascade_", "LBP ").replace("_", " ")


def _unset_text(option: Option) -> str:
    return option.unset or "automatic"


class _Switch(QCheckBox):
    def __init__(self, commit: Commit) -> None:
        super().__init__()
        self.setFixedSize(34, 20)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(lambda: commit(self.isChecked()))

    def show_value(self, value: bool) -> None:
        self.setChecked(value)

    def hitButton(self, position: QPoint) -> bool:  # noqa: N802
        return self.rect().contains(position)

    def paintEvent(self, event: QPaintEvent) -> None:
        palette = self.palette()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(palette.text().color() if self.hasFocus() else QColor(0, 0, 0, 0))
            painter.setBrush(palette.highlight() if self.isChecked() else palette.mid())
            painter.drawRoundedRect(QRectF(0.5, 2.5, 30, 16), 8, 8)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor("white"))
            painter.drawEllipse(QRectF(16.5 if self.isChecked() else 2.5, 4.5, 12, 12))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):  # Space is a hotkey
            self.click()
        else:
            super().keyPressEvent(event)


class _Chooser(QComboBox):
    def __init__(
        self, option: Option, commit: Commit, choices: dict[str, Any], browses: bool = False
    ) -> None:
        super().__init__()
        self._option, self._commit = option, commit
        unset = {_unset_text(option): None} if option.default is None else {}
        self._values = list((unset | choices).values())
        self._value = option.default
        self.addItems([*unset, *choices, *([BROWSE] if browses else [])])
        if isinstance(option.kind, Model) and HUB in option.kind.prefixes:
            self.addItem(FROM_HUB)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.activated.connect(self._chosen)

    def show_value(self, value: Any) -> None:
        if value not in self._values:
            self.insertItem(len(self._values), value if value.startswith(HUB) else Path(value).name)
            self._values.append(value)
        self._value = value
        self.setCurrentIndex(self._values.index(value))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolls the panel

    def _chosen(self, index: int) -> None:
        if index < len(self._values):
            self._commit(self._values[index])
            return
        self.show_value(self._value)
        if index > len(self._values):
            name, accepted = QInputDialog.getText(
                self, "A model from Hugging Face", "Its repository, as OWNER/NAME"
            )
            if accepted and name.strip():
                self._commit(HUB + name.strip().removeprefix(HUB).removeprefix("https://huggingface.co/"))
        elif path := QFileDialog.getOpenFileName(self, f"{title_of(self._option)}: choose a file")[0]:
            self._commit(path)


class _Typing(QObject):
    """Enter and Esc end the typing, and so give the keys back to the window.

    A refused number is put back. Other text stays to be corrected, in red, until Esc or a new value.
    """

    def __init__(self, widget: QWidget, field: QLineEdit, option: Option, commit: Commit) -> None:
        super().__init__(widget)
        self._widget, self._field, self._commit = widget, field, commit
        self._is_numeric = isinstance(option.kind, Number | Size)
        self._shown = ""
        self._is_refused = False
        field.setPlaceholderText(_unset_text(option))
        widget.installEventFilter(self)

    def show_text(self, text: str) -> None:
        if not (self._field.isModified() or (self._is_refused and text == self._shown)):
            self._mark(is_refused=False)
            self._field.setText(text)
            self._field.setCursorPosition(len(text) if self._widget.hasFocus() else 0)
        self._shown = text

    def finish(self) -> bool:
        """Whether there is nothing left to correct."""
        if self._field.isModified():
            self._field.setModified(False)
            typed, cursor = self._field.text(), self._field.cursorPosition()
            self._mark(is_refused=self._commit(typed.strip() or None) is False and not self._is_numeric)
            self._field.setText(typed if self._is_refused else self._shown)
            self._field.setCursorPosition(cursor if self._is_refused else 0)
        return not self._is_refused

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if (
            isinstance(event, QFocusEvent)
            and event.lostFocus()
            and event.reason() != Qt.FocusReason.PopupFocusReason
        ):
            self.finish()
        if not isinstance(event, QKeyEvent):
            return False
        ends = event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if event.type() == QEvent.Type.ShortcutOverride:
            event.setAccepted(ends)
            # No number has a letter or a space in it, so those stay hotkeys.
            text = event.text()
            return ends or (self._is_numeric and (text == " " or (text.isalpha() and text not in "xX")))
        if event.type() == QEvent.Type.KeyPress and ends:
            if event.key() == Qt.Key.Key_Escape:
                self._field.setText(self._shown)
                self._mark(is_refused=False)
            self._field.setModified(self._field.isModified() or self._is_refused)
            if self.finish():
                self._widget.clearFocus()
            return True
        return False

    def _mark(self, is_refused: bool) -> None:
        if is_refused != self._is_refused:
            self._is_refused = is_refused
            self._field.setStyleSheet(REFUSED_STYLE if is_refused else "")


class _Stepper(QAbstractSpinBox):
    """A number or a size. Empty means the default."""

    def __init__(self, option: Option, commit: Commit) -> None:
        super().__init__()
        self._option, self._commit = option, commit
        self._value = option.default
        self._typing = _Typing(self, self.lineEdit(), option, commit)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_value(self, value: Any) -> None:
        self._value = value
        kind = self._option.kind
        text = "" if value is None else f"{value:.4g}" if isinstance(value, float) else kind.text(value)
        self._typing.show_text(text)

    def stepEnabled(self) -> QAbstractSpinBox.StepEnabledFlag:  # noqa: N802
        return self.StepEnabledFlag.StepUpEnabled | self.StepEnabledFlag.StepDownEnabled

    def stepBy(self, steps: int) -> None:  # noqa: N802
        self._typing.finish()
        kind, value = self._option.kind, self._value
        if value is None:
            self._commit(self._option.first_step)
        elif isinstance(kind, Number):
            self._commit(min(max(round(value + steps * kind.step, 9), kind.low), kind.high))
        else:
            self._commit(
                tuple(max(round(side * SIZE_STEP**steps), side + steps if steps > 0 else 1) for side in value)
            )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self.clearFocus()  # only the arrows get here, and a click on them is not typing

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


class Field(QLineEdit):
    """Any other kind, as it is typed on the command line."""

    entered = Signal()

    def __init__(self, option: Option, commit: Commit) -> None:
        super().__init__()
        self._kind = kind = option.kind

        def commit_each(text: str | None) -> object:
            return commit(text and [part.strip() for part in text.split(SEPARATOR) if part.strip()])

        self.typing = _Typing(self, self, option, commit_each if kind.is_repeated else commit)

    def show_value(self, value: Any) -> None:
        self.typing.show_text("" if value is None else f"{SEPARATOR} ".join(self._kind.texts(value)))

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.entered.emit()
