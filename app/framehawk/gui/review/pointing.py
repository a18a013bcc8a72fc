"""Ties the gallery to the picture: it outlines what is selected, and a right click decides on a track."""

from functools import partial

from PySide6.QtGui import QPen
from PySide6.QtWidgets import QMenu

from framehawk.detections import area_of
from framehawk.gui.picture.tool import Pointer, Surface, Tool
from framehawk.gui.review.checklist import Checklist
from framehawk.gui.review.gallery import Gallery
from framehawk.gui.review.handles import holds, outline
from framehawk.gui.review.overview import Overview
from framehawk.gui.theme import ACCENT, ALERT


class Pointing(Tool):
    def __init__(self, overview: Overview, gallery: Gallery, checklist: Checklist) -> None:
        self._overview, self._gallery, self._checklist = overview, gallery, checklist

    def fill_menu(self, pointer: Pointer, menu: QMenu) -> None:
        frame, overview = pointer.display.frame.index, self._overview
        under = {
            track: float(area_of(box))
            for track in overview.tracks_at(frame)
            for box in track.boxes.at(frame)
            if holds(box, pointer)
        }
        if not under:
            return
        self._gallery.select(track := min(under, key=under.__getitem__))
        if overview.verdict_on(track):
            menu.addAction("Hide again", partial(overview.decide, [track], None))
        else:
            menu.addAction("Keep visible", partial(overview.decide, [track], "keep"))
            menu.addAction("Drop as a false find", partial(overview.decide, [track], "drop"))

    def paint(self, surface: Surface) -> None:
        frame, moment = surface.display.frame.index, self._checklist.current
        if self._gallery.isVisible():
            tracks, colour = self._gallery.selected, ACCENT
        elif moment and self._checklist.isVisible() and moment.first <= frame <= moment.last:
            tracks = [
                each for each in self._overview.tracks_at(frame) if each.subject == moment.doubt.subject
            ]
            colour = ALERT
        else:
            return
        for track in tracks:
            for box in track.boxes.at(frame):
                outline(surface, box, QPen(colour, 2))
