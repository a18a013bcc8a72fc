"""The shapes of the source that is playing, which of them is selected, and what can be done to it."""

from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from framehawk.gui.session import Session
from framehawk.project.shapes import SHAPE_KINDS, Coordinates, Layout, Shape, Span, title_of


class Place(NamedTuple):
    noun: str
    number: int  # among those of its kind


class ShapeEditor(QObject):
    selection_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.selected: Place | None = None
        self._session = session
        self._layout = session.project.layout  # as the user sees it, while another source may be taking over
        session.changed.connect(self._follow_shapes)
        session.opened.connect(lambda: self.select(None))

    def __getitem__(self, place: Place) -> Shape:
        shape: Shape = getattr(self._layout, place.noun)[place.number]
        return shape

    def places(self) -> Iterator[Place]:
        for noun, shapes in self._layout._asdict().items():
            yield from (Place(noun, number) for number in range(len(shapes)))

    def title(self, place: Place) -> str:
        return title_of(self[place].name)

    def select(self, place: Place | None) -> None:
        if place != self.selected:
            self.selected = place
            self.selection_changed.emit()

    def add(self, noun: str, coordinates: Coordinates) -> bool:
        shapes = getattr(self._layout, noun)
        if is_added := self._set(noun, (*shapes, Shape("", coordinates)), f"drawing a {noun}"):
            self.select(Place(noun, len(shapes)))
        return is_added

    def reshape(self, place: Place, coordinates: Coordinates, verb: str = "moving") -> None:
        self._replace(place, self[place]._replace(coordinates=coordinates), verb)

    def retime(self, place: Place, during: Span) -> None:
        self._replace(place, self[place]._replace(during=during), "timing")

    def flip(self, place: Place) -> None:
        """A line's in and out change places."""
        x1, y1, x2, y2 = self[place].coordinates
        self.reshape(place, (x2, y2, x1, y1), "flipping")

    def rename(self, place: Place, name: str) -> bool:
        """An empty name brings back the automatic one."""
        name = name.strip()
        if name == self.title(place):
            return True
        if any(other != place and name in (self[other].name, self.title(other)) for other in self.places()):
            self._session.warned.emit(f"Another shape is called {name} already.")
            return False
        return self._replace(place, self[place]._replace(name=name), "renaming")

    def delete(self, place: Place) -> None:
        self._replace(place, None, "deleting")

    def with_shape(self, place: Place, shape: Shape | None) -> Layout:
        """The others keep their names, also the automatic ones."""
        layout = self._layout
        shapes = list(getattr(layout, place.noun))
        shapes[place.number : place.number + 1] = [shape] if shape else []
        return layout._replace(**{place.noun: tuple(shapes)})

    def _replace(self, place: Place, shape: Shape | None, verb: str) -> bool:
        shapes = getattr(self.with_shape(place, shape), place.noun)
        return self._set(place.noun, shapes, f"{verb} {self.title(place)}")

    def _set(self, noun: str, shapes: tuple[Shape, ...], title: str) -> bool:
        named = SHAPE_KINDS[noun].named(shapes) or None
        return self._session.edit(lambda project: project.changed(**{noun: named}), title)

    def _follow_shapes(self) -> None:
        """When shapes come or go, the selected place may mean another one."""
        before, self._layout = self._layout, self._session.project.layout
        if list(map(len, before)) != list(map(len, self._layout)):
            self.select(None)
