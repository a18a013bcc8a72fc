"""Runs the window as a process: Qt's set-up, Ctrl-C, and a prompt exit."""

import os
import signal
import sys

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from framehawk.gui.theme import Style
from framehawk.gui.window import Window
from framehawk.process import stop_signals
from framehawk.project.project import Project

DONE, INTERRUPTED = 0, 130
EXIT_PATIENCE = 0.7  # seconds
SWITCH_INTERVAL = 0.001  # seconds; Numba compiles in Python, and at the usual 5 ms the window would crawl


def make_application() -> QApplication:
    application = QApplication.instance() or QApplication(["framehawk"])
    assert isinstance(application, QApplication)
    if not isinstance(application.style(), Style):
        application.setStyle(Style())
    sys.setswitchinterval(SWITCH_INTERVAL)
    return application


def run(project: Project, project_file: str | None = None) -> int:
    application = make_application()
    window = Window(project, project_file)
    status = DONE

    def interrupt(*_: object) -> None:
        nonlocal status
        status = INTERRUPTED
        QTimer.singleShot(0, application.exit)

    for number in stop_signals():
        signal.signal(number, interrupt)
    window.show()
    window.activateWindow()
    application.exec()
    window.shut_down()
    if not window.session.join(EXIT_PATIENCE):
        # Files are complete by now. A compiler or a silent server cannot be interrupted, only left.
        sys.stdout.flush()
        os._exit(status)
    return status
