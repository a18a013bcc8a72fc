import sys

import pytest
from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from framehawk.addresses import is_project
from framehawk.gui.application import make_application
from framehawk.gui.picture.overlay import figures_of
from framehawk.gui.results.export.choices import CHOICES
from framehawk.gui.results.export.dialog import ExportDialog
from framehawk.gui.scene import moved
from framehawk.gui.window import Window
from framehawk.project.command import project_of
from gui.stand_ins import FRAMES, LONG, Engines, our_threads, wait_until, write_clip
from gui.webcams import NAMES, Webcams
from servers import http_server


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keeps the window away from the user's own settings, pictures and videos."""
    for name in ("config", "pictures", "videos"):
        monkeypatch.setattr(f"platformdirs.user_{name}_path", lambda *_, name=name, **__: tmp_path / name)
    return tmp_path


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("window") / "numbers.mp4", FRAMES)


@pytest.fixture
def engines(monkeypatch):
    engines = Engines(monkeypatch)
    yield engines
    engines.release()


@pytest.fixture
def webcams(monkeypatch):
    monkeypatch.setattr("framehawk.sources.live.RETRY_PAUSE", 0.05)
    with http_server((webcams := Webcams()).answer) as url:
        webcams.urls = [f"{url}/{name}" for name in NAMES]
        yield webcams


class User:
    """Works a window through its keys and mouse."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window
        self.session, self.canvas = window.session, window.canvas
        self.warnings = []
        self.session.warned.connect(self.warnings.append)

    def until(self, condition):
        return wait_until(condition, lambda: self.qtbot.wait(3))

    def sees(self, wanted=lambda shown: shown.result):
        """Waits until the picture has caught up with the user's wishes, and is `wanted`."""
        session = self.session

        def settled():
            shown = session.scene and session.scene.display
            if shown and session.player.is_current(shown) and shown.project == session.project:
                in_place = not session.transport.paused or shown.frame.index == session.position
                return in_place and not session.transport.is_opening and wanted(shown) and shown
            return None

        return self.until(settled)

    def press(self, *keys):
        for key in keys:
            combination = QKeySequence(key)[0]
            QTest.keyClick(self.window.windowHandle(), combination.key(), combination.keyboardModifiers())

    def pause_at(self, index):
        self.sees()
        self.session.transport.pause()
        self.session.seek(index)
        return self.sees()

    def on_screen(self, x, y):
        return QPointF(*moved([[x, y]], self.canvas.to_widget(self.session.scene))[0]).toPoint()

    def colour_at(self, x, y):
        return self.canvas.grab().toImage().pixelColor(self.on_screen(x, y)).getRgb()[:3]

    def drag(self, widget, start: QPoint, end: QPoint):
        QTest.mousePress(widget, Qt.MouseButton.LeftButton, pos=start)
        QTest.mouseMove(widget, end)
        QTest.mouseRelease(widget, Qt.MouseButton.LeftButton, pos=end)

    def unfold(self):
        self.window.panel.unfold(list(self.window.panel.folds))

    def type_into(self, name, text):
        editor = self.window.panel.editors[name]
        self.unfold()
        editor.setFocus()
        editor.selectAll()
        self.press("Backspace", *text, "Return")

    def choose(self, name, text):
        self.pick(self.window.panel.editors[name], text)

    def drop(self, path):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path))])
        rest = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        assert self.window.acceptDrops()
        self.window.dropEvent(QDropEvent(QPointF(99, 99), *rest))

    def name_file(self, command, path):
        self.until(lambda: not self.window.findChild(QFileDialog))
        self.window.menus.actions[command].trigger()
        chooser = self.window.findChild(QFileDialog)
        chooser.fileSelected.emit(str(path))
        chooser.reject()

    def click(self, widget):
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=QPoint(8, widget.height() // 2))

    def open_export(self, command="export"):
        self.until(self.window.menus.actions[command].isEnabled)
        self.window.menus.actions[command].trigger()
        return next(each for each in self.window.findChildren(ExportDialog) if each.isVisible())

    def confirm_export(self, dialog):
        """Gives the dialog if it stays open, with a problem or a question."""
        ended = []
        dialog.finished.connect(ended.append)
        self.click(dialog.go)
        self.until(lambda: ended or dialog.isEnabled())
        if not ended:
            return dialog
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)
        return None

    def export_to(self, path):
        dialog = self.open_export()
        title = next(
            title
            for title, choice in CHOICES.items()
            if choice.option == "output" and any(end.endswith(path.suffix) for end in choice.names.split())
        )
        dialog.choices.tick([title])
        dialog.choices.names[title].setCurrentText(str(path))
        return self.confirm_export(dialog)

    def export(self, path):
        """Waits for the end, and gives the message."""
        assert self.export_to(path) is None
        return self.end_of_run()

    def end_of_run(self):
        self.until(lambda: not self.window.results.runs.is_busy)
        return self.window.banner.text

    def analyse(self):
        self.until(self.window.menus.actions["analyse"].isEnabled)
        self.press("Ctrl+A")
        news = self.end_of_run()
        self.until(lambda: (kept := self.window.results.analyses.current) and kept.is_whole)
        return news

    def sees_results(self):
        view = self.window.results.view
        self.session.notice_changes()
        self.until(lambda: view.counted and not view.is_counting)
        return view

    def cells(self, table):
        model = table.model()
        columns = range(model.columnCount())
        return [[model.index(row, each).data() for each in columns] for row in range(model.rowCount())]

    def click_row(self, table, row):
        place = table.visualRect(table.model().index(row, 0)).center()
        QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=place)

    def pick(self, box, text):
        box.setCurrentText(text)
        box.activated.emit(box.currentIndex())

    def type_in(self, field, text):
        self.click(field)
        field.selectAll()
        QTest.keyClicks(field, text)
        QTest.keyClick(field, Qt.Key.Key_Return)

    def choose_source(self, position):
        self.window.menus.list_sources()
        self.window.menus.sources.actions()[position].trigger()

    def answer(self, button):
        """Gives the question."""
        [box] = self.until(
            lambda: [each for each in self.window.findChildren(QMessageBox) if each.isVisible()]
        )
        question = box.text()
        box.button(QMessageBox.StandardButton[button]).click()
        return question

    def play_through(self):
        """Every frame, once."""
        self.pause_at(0)
        self.session.transport.loop = False
        self.session.player.set_fast(True)
        self.session.transport.play()
        self.until(lambda: self.session.transport.paused)
        return self.sees(lambda shown: shown.result and shown.frame.index == self.session.frame_total - 1)

    @property
    def spec(self):
        return self.session.project.specs[self.session.selected]

    def shapes(self, kind):
        return tuple(shape.coordinates for shape in getattr(self.session.project.layout, kind))

    @property
    def figures(self):
        return figures_of(self.session)

    def leave(self):
        self.window.shut_down()
        assert self.session.join(LONG)


@pytest.fixture
def launch(qtbot, qapp):
    """Opens windows, and fails a test that leaves a thread behind."""
    before, interval, users = our_threads(), sys.getswitchinterval(), []
    make_application()

    def launch(source, **given):
        project_file = str(source) if is_project(str(source)) else None
        sources = source if isinstance(source, list) else [source] if source else []
        window = Window(project_of(sources, given), project_file)
        users.append(user := User(qtbot, window))
        window.resize(980, 620)
        window.show()
        window.activateWindow()
        user.until(lambda: window.isActiveWindow() or window.findChild(QMessageBox))
        return user

    yield launch
    for user in users:
        user.leave()
        user.window.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    sys.setswitchinterval(interval)
    assert our_threads() <= before


@pytest.fixture
def user(launch, engines, clip):
    """On the numbered clip, with the stand-in detector."""
    user = launch(clip)
    user.sees()
    return user
