"""Writes results as text, pictures and video."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from framehawk.claims import claim, destination, locked
from framehawk.errors import OutputError
from framehawk.outputs.dataset_folder import claim_dataset
from framehawk.outputs.formats import DATASET, Format, format_of
from framehawk.outputs.names import Target
from framehawk.outputs.sequence import claim_sequence

if TYPE_CHECKING:
    from framehawk.outputs.base import Context, Writer


class Output(NamedTuple):
    """A target, and what may become of the files that are in its way."""

    target: Target
    force: bool = False
    adopted: Collection[Path] = ()  # see `claim_sequence`
    continues: bool = False  # the file exists, and is added to; or earlier clips stay

    def claim(self) -> AbstractContextManager[Any]:
        if self.target.is_numbered:
            return claim_sequence(self.target.path, self.force, self.adopted, self.continues)
        if self.continues:
            return _continued(self.target.path)
        if self.target.kind is DATASET:
            return claim_dataset(self.target.path, self.force)
        return claim(self.target.path, self.force)


@contextmanager
def _continued(path: Path) -> Iterator[Path]:
    with locked(path):
        yield destination(path)


@contextmanager
def open_writers(outputs: Sequence[Output], context: "Context") -> Iterator[list["Writer"]]:
    """All are claimed before any is opened, and closed before any replaces an old file."""
    writers: list[Writer] = []
    with ExitStack() as stack:
        try:
            places = [stack.enter_context(output.claim()) for output in outputs]
            for output, place in zip(outputs, places, strict=True):
                module, _, name = output.target.kind.writer.rpartition(".")
                create: Callable[..., Writer] = getattr(import_module(f"{__name__}.{module}"), name)
                writers.append(stack.enter_context(create(output.target.path, context, place)))
            yield writers
        except KeyboardInterrupt:
            if sum(writer.has_written for writer in writers) < len(outputs):  # too early to be complete
                stack.__exit__(OutputError, OutputError("Interrupted."), None)
            raise


@contextmanager
def open_writer(path: Path, context: "Context", kind: Format | None = None) -> Iterator["Writer"]:
    """The writer of a new file, by its extension."""
    with open_writers([Output(Target(path, kind or format_of(str(path)), False))], context) as [writer]:
        yield writer
