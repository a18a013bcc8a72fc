"""Picture files as the frames of one video."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from framehawk.errors import SourceError
from framehawk.frame import Frame
from framehawk.sources.base import Source
from framehawk.sources.image import ImageFile

MOST_NAMED = 10  # damaged pictures


class PictureSequence(Source):
    """A frame's number is its file's place in the list, so an unreadable picture leaves a gap."""

    def __init__(self, name: str, files: Sequence[str], fps: float) -> None:
        super().__init__(name)
        self.files, self._rate = files, fps
        self.fps, self.frame_count, self.duration = fps, len(files), len(files) / fps
        self._interrupted = False
        if (first := next(self.frames(), None)) is None:
            raise SourceError(f"{name} holds no picture that can be read.")
        self.first_wh = first.picture.size_wh

    def frames(self, start: int = 0) -> Iterator[Frame]:
        return self.chosen(range(start, len(self.files)))

    def frames_from_time(self, seconds: float) -> Iterator[Frame]:
        return self.chosen(index for index, time in enumerate(self.frame_times()) if time >= seconds)

    def frame_times(self, reach: float | None = None) -> Sequence[float]:
        return [index / self._rate for index in range(len(self.files))]

    def chosen(self, numbers: Iterable[int]) -> Iterator[Frame]:
        self._interrupted = False
        return self._read(numbers)

    def interrupt(self) -> None:
        self._interrupted = True

    def close(self) -> None:
        pass

    def _read(self, numbers: Iterable[int]) -> Iterator[Frame]:
        for index in numbers:
            if self._interrupted:
                return
            file = self.files[index]
            try:
                with ImageFile(file) as image:
                    picture = next(image.frames()).picture
            except SourceError as error:
                self._note(f"frame {index} is left out: {str(error).rstrip('.')}")
                continue
            for what in image.damage:
                self._note(f"in {Path(file).name}, {what}")
            yield Frame(self.name, index, index / self._rate, picture)

    def _note(self, what: str) -> None:
        if what not in self.damage and len(self.damage) <= MOST_NAMED:
            self.damage.append(what if len(self.damage) < MOST_NAMED else "further pictures are damaged")
