"""Messages over the foot of the picture."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QToolButton

from framehawk.gui.picture.canvas import Canvas
from framehawk.gui.session import Session
from framehawk.gui.theme import icon
from framehawk.gui.words import in_users_words

MARGIN = 12
WIDEST = 720
GLANCE, PER_LETTER, WARNING_EXTRA = 1200, 55, 8000  # milliseconds on show
STYLE = (
    "Banner {{ background: {}; border-radius: 7px }} QLabel {{ color: white }} QToolButton {{ border: 0 }}"
)


class Banner(QFrame):
    """A message fades by itself. Why detection has stopped stays until that is mended."""

    def __init__(self, canvas: Canvas, session: Session) -> None:
        super().__init__(canvas)
        self._canvas, self._session = canvas, session
        self._problem: str | None = None
        self._hint: str | None = None
        self._label = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self._dismiss = QToolButton()
        self._dismiss.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._dismiss.setToolTip("Dismiss")
        self._dismiss.setIcon(icon("close", QColor("white")))
        self._dismiss.clicked.connect(self.hide)
        row = QHBoxLayout(self)
        row.setContentsMargins(MARGIN, 7, MARGIN, 7)
        row.addWidget(self._label, 1)
        row.addWidget(self._dismiss)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._rest)
        session.told.connect(self.tell)
        session.warned.connect(self.warn)
        session.changed.connect(self._follow_problem)
        session.edited.connect(self._drop_warning)
        canvas.resized.connect(self._place)
        canvas.tool_changed.connect(self._follow_tool)
        self.hide()

    @property
    def text(self) -> str:
        return "" if self.isHidden() else self._label.text()

    def tell(self, text: str) -> None:
        self._display(text, is_warning=False)
        self._timer.start(GLANCE + PER_LETTER * len(text))

    def warn(self, text: str) -> None:
        self._display(text, is_warning=True)
        self._timer.start(WARNING_EXTRA + PER_LETTER * len(text))

    def _drop_warning(self, *_: object) -> None:
        """A change that was accepted has most likely mended what it spoke of."""
        if self._timer.isActive() and not self._dismiss.isHidden():
            self._rest()

    def _follow_problem(self) -> None:
        if self._session.player.problem != self._problem:
            self._problem = self._session.player.problem
            self._rest()

    def _follow_tool(self) -> None:
        was_hinting, self._hint = (
            self.text == self._hint,
            self._canvas.tool.hint if self._canvas.tool else None,
        )
        if self._hint or was_hinting:
            self._rest()

    def _rest(self) -> None:
        self._timer.stop()
        if self._hint:
            self._display(self._hint, is_warning=False)
        elif self._problem:
            self._display(self._problem, is_warning=True)
        elif self._session.source:  # with nothing open, the reason is all there is to see
            self.hide()

    def _display(self, text: str, is_warning: bool) -> None:
        self.setStyleSheet(STYLE.format("rgba(168, 38, 44, 240)" if is_warning else "rgba(28, 32, 39, 235)"))
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, not is_warning)
        self._label.setText(in_users_words(text) if is_warning else text)
        self._dismiss.setVisible(is_warning)
        self.show()
        self._place()

    def _place(self) -> None:
        lines = self._label.text().splitlines() or [""]
        natural = max(map(self._label.fontMetrics().horizontalAdvance, lines)) + 2 * MARGIN + 4
        natural += 0 if self._dismiss.isHidden() else self._dismiss.sizeHint().width() + 8
        width = min(natural, WIDEST, self._canvas.width() - 2 * MARGIN)
        height = min(self.heightForWidth(width), self._canvas.height() - 2 * MARGIN)
        self.setGeometry(
            (self._canvas.width() - width) // 2, self._canvas.height() - height - MARGIN, width, height
        )
