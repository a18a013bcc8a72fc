"""The tracks' portraits. They show bare faces, so they are made on request and stay in memory."""

from collections import OrderedDict
from concurrent.futures import Future
from functools import partial

import cv2
import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from framehawk.analysis.review.tracks import Track
from framehawk.frame import Frame, resized
from framehawk.gui.session import Session
from framehawk.sources import open_source
from framehawk.sources.cursor import Cursor

SIDE = 160  # pixels
SURROUNDINGS = 1.15  # of the cover's longer side
MOST_KEPT = 500
NEAR = 30  # frames that are decoded rather than sought past
OUTLINE = (255, 255, 255)


class Thumbnails(QObject):
    arrived = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._images: OrderedDict[Track, QImage] = OrderedDict()
        self._wanted: set[Track] = set()
        self._is_busy = False
        self._under_way: list[Track] = []

    def of(self, track: Track) -> QImage | None:
        """None until it has `arrived`."""
        if track in self._images:
            self._images.move_to_end(track)
            return self._images[track]
        if track not in self._wanted and track not in self._under_way:
            self._wanted.add(track)
            self._session.background.call_in_window(self._start)  # once the view has asked for all
        return None

    def clear(self) -> None:
        self._images.clear()
        self.forget_wishes()

    def forget_wishes(self) -> None:
        """So that those in view need not wait for those that were scrolled past."""
        self._wanted.clear()
        self._under_way = []

    def _start(self) -> None:
        if self._is_busy or not self._wanted:
            return
        session, background = self._session, self._session.background
        path, options = session.path, session.project.input
        tracks = self._under_way = sorted(self._wanted, key=lambda track: track.portrait_frame)
        self._wanted, self._is_busy = set(), True

        def work() -> None:
            with open_source(path, options) as source:
                cursor, reached = Cursor(source), -1
                for track in tracks:
                    if background.is_closed or self._under_way is not tracks:
                        return
                    wanted = track.portrait_frame
                    for index in range(reached + 1 if wanted - reached < NEAR else wanted, wanted):
                        cursor.at(index)
                    if frame := cursor.at(reached := wanted):
                        background.call_in_window(partial(self._keep, track, _portrait(frame, track)))

        def ended(done: "Future[None]") -> None:
            if self._under_way is tracks:
                session.outcome(done)
                for track in tracks:  # one that failed is not asked for again and again
                    self._images.setdefault(track, QImage())
            self._under_way, self._is_busy = [], False
            self._start()

        background.run(work, ended)

    def _keep(self, track: Track, image: QImage) -> None:
        self._images[track] = image
        if len(self._images) > MOST_KEPT:
            self._images.popitem(last=False)
        self.arrived.emit()


def _portrait(frame: Frame, track: Track) -> QImage:
    """A square around the cover, which is outlined, as others may stand close by."""
    box = track.portrait_box
    centre, size = (box[:2] + box[2:]) / 2, box[2:] - box[:2]
    side = max(round(float(size.max()) * SURROUNDINGS), 1)
    shift = np.column_stack([np.eye(2), (side / 2 - centre).round()])
    pixels = resized(cv2.warpAffine(frame.image, shift, (side, side)), (SIDE, SIDE))
    corners = (SIDE * (0.5 + np.outer((-0.5, 0.5), size) / side)).astype(int).tolist()
    cv2.rectangle(pixels, corners[0], corners[1], OUTLINE)
    return QImage(pixels.data, SIDE, SIDE, pixels.strides[0], QImage.Format.Format_BGR888).copy()
