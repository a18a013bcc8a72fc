"""Puts the Help menu into the window."""

from importlib.metadata import version

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QMessageBox, QTextBrowser, QVBoxLayout

from framehawk.gui.help.keys import KeyHelp
from framehawk.gui.workspace import Command, Workspace

GUIDE = """
### Count what crosses a line

1. Open a video with **File > Open**, or drop it on the window.
2. Type what to count into **Find**, such as *people* or *vehicles*.
3. Press **Line** and drag across the path. The arrow shows which way is in.
4. Choose **Results > Analyse the whole file**. Moving the line then counts again at once.
5. **File > Export** writes a workbook, a report or a table.

### Measure visits, day after day

1. Press **Zone** and click each corner of the area. Name the shapes in the panel.
2. Choose **File > Save the project**.
3. Another day, open the project and choose **File > Run over a folder**.

### Find the moments when someone enters

1. Draw a zone, and analyse the whole file.
2. **N** goes to the next event, and **Shift+N** to the one before.
3. **File > Export** saves them as clips.

### Hide faces, number plates or people

1. Choose what to hide in **Hide**. **Cover** hides a fixed region.
2. Analyse the whole file, and check it with the **Review** menu.
3. **File > Export** writes the video.

### If nothing is found

Check that **Find** names what is in the picture. Then lower **Confidence**, or switch on **Tiles**,
under Detector, for small objects. Rest the pointer on any control to see what it does.
"""


class Help:
    def __init__(self, window: Workspace) -> None:
        self._window = window
        self.keys = keys = KeyHelp(window)
        window.add_commands(
            "Help",
            Command("guide", "Getting started…", "", lambda _: self._show_guide()),
            Command("help", "Key help", "H F1", lambda _: keys.toggle()),
            None,
            Command("about", "About Framehawk…", "", lambda _: self._show_about()),
        )

    def _show_guide(self) -> None:
        """It stays open beside the window, to be followed."""
        if (dialog := self._window.findChild(QDialog, "guide")) is None:
            dialog = QDialog(self._window)
            dialog.setObjectName("guide")
            dialog.setWindowTitle("Getting started")
            text, buttons = QTextBrowser(), QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
            text.document().setDocumentMargin(14)
            text.setMarkdown(GUIDE)
            buttons.rejected.connect(dialog.reject)
            column = QVBoxLayout(dialog)
            column.addWidget(text)
            column.addWidget(buttons)
            dialog.resize(660, 540)
        dialog.show()
        dialog.raise_()

    def _show_about(self) -> None:
        box = QMessageBox(self._window)
        box.setWindowTitle("About Framehawk")
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setIconPixmap(self._window.windowIcon().pixmap(64))
        box.setText(f"<h3>Framehawk {version('framehawk')}</h3>Finds, counts and hides objects in video.")
        box.setInformativeText(
            "In a terminal, framehawk --help lists the options, and framehawk --doctor checks the devices."
        )
        box.open()
