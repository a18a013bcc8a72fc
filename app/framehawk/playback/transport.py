"""Plays a source at its own rate on a thread, with pause, seek and loop."""

import threading
from collections import deque
from collections.abc import Callable
from time import perf_counter

from framehawk.errors import SourceError
from framehawk.frame import Frame
from framehawk.playback.backlog import Backlog, DueFrame
from framehawk.playback.batches import Batches
from framehawk.playback.opening import Opened
from framehawk.project.every import Every
from framehawk.sources.base import USUAL_FPS, Source
from framehawk.sources.cursor import Cursor
from framehawk.sources.sampler import period_of

MOST_LATE = 0.1  # seconds; any later, the clock slips rather than making the video rush

Opener = Callable[[threading.Event], Opened]  # the event is set when the source is no longer wanted


class Transport:
    """Any thread may steer it, and no call but `take` and `join` waits.

    One consumer `take`s frames and `commit`s those that it shows. A frame that is not taken in time
    gives way to the next, unless `every_frame` is set and the source is a file. With `batches`, frames
    are read ahead, and offered a batch at a time.
    """

    def __init__(self, report: Callable[[Exception], None], every: Callable[[], Every] = lambda: 1) -> None:
        self.source: Source | None = None
        self.is_opening = False
        self.has_failed = False  # the source can be read no more
        self.paused = False
        self.loop = True
        self.paced = True
        self.every_frame = False
        self.generation = 0
        self.position = 0  # the frame on show, or on its way there after a seek
        self.last_index: int | None = None  # known for sure once the end was reached
        self._report, self._every = report, every
        self._first: tuple[int, float] | None = None  # the number and time from which `every` counts
        self._changed = threading.Condition()
        self._readers: list[threading.Thread] = []
        self._give_up = threading.Event()  # of the source that is being opened
        self._closed = False
        self._segment = 0
        self._next = 0
        self._needs_frame = False  # one frame is wanted, even when paused
        self._must_keep = False  # the waiting frame was offered while every frame counted
        self._backlog = Backlog()
        self._latest: DueFrame | None = None
        self._committed: DueFrame | None = None

    @property
    def batches(self) -> Batches | None:
        return self._backlog.batches

    def open(self, opener: Opener, take_over: Callable[[Opened], None], repeat_still: bool = False) -> None:
        """The present source plays on until the new one is open, and stays if that fails.

        `take_over` is called between the old source's last frame and the new one's first.
        A still image opens paused, unless it is to be repeated like a video.
        """
        with self._changed:
            self.stop_opening()
            self._give_up = threading.Event()
            arguments = opener, take_over, self._give_up, repeat_still
            reader = threading.Thread(
                target=self._read, args=arguments, name="framehawk-transport", daemon=True
            )
            self._readers = [*filter(threading.Thread.is_alive, self._readers), reader]
            self.is_opening = True
            reader.start()

    def stop_opening(self) -> None:
        with self._changed:
            self._give_up.set()
            self.is_opening = False

    def stop(self) -> None:
        """Let go of the source, until another is opened."""
        with self._changed:
            self.stop_opening()
            self._switch_to(None)

    def pause(self) -> None:
        with self._changed:
            if not self.paused and (current := self._committed):
                self._restart(current.frame.index + 1)
                self._segment, self._needs_frame = current.segment, False
                self._latest = self._committed = current._replace(generation=self.generation)
                self._backlog.ready.append(self._latest)
            self.paused = True
            self._changed.notify_all()

    def play(self) -> None:
        with self._changed:
            if self.paused and self.position == self.last_index:
                self.seek(0)
            self.paused = self.has_failed
            self._changed.notify_all()

    def seek(self, index: int) -> None:
        """On a live source, fetch the newest frame."""
        with self._changed:
            if self.has_failed:
                return
            index = max(index if self.last_index is None else min(index, self.last_index), 0)
            if index not in (self.position, self.position + 1):
                self._segment += 1
            self._restart(index)
            self.position = index

    def again(self) -> None:
        """Offer the latest frame once more, unless the next is ready: it may be long in coming."""
        with self._changed:
            if self._latest and not (self._backlog.ready or self._backlog.gathered):
                self._backlog.ready.append(self._latest)
                self._changed.notify_all()

    def read_again(self, due_frame: DueFrame) -> None:
        """That frame and all after it, unless it is stale."""
        with self._changed:
            if due_frame.generation == self.generation:
                self._segment = due_frame.segment
                self._restart(due_frame.frame.index)

    def set_pace(self, paced: bool, every_frame: bool) -> None:
        with self._changed:
            self.paced, self.every_frame = paced, every_frame
            if paced:
                self._backlog.stop_batches()
            self._changed.notify_all()

    def start_batches(self, batches: Batches, source: Source) -> None:
        with self._changed:
            if source is self.source and not self.paced:
                self._backlog.batches = batches

    def stop_batches(self) -> None:
        with self._changed:
            self._backlog.stop_batches()
            self._changed.notify_all()

    def take(self) -> DueFrame | None:
        """Wait for the next frame; None once closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._backlog.ready or self._closed)
            if self._closed:
                return None
            due_frame = self._backlog.ready.popleft()
            if self._has_room():
                self._changed.notify_all()
            return due_frame

    def commit(self, due_frame: DueFrame) -> bool:
        """Make it the frame on show, unless it is stale."""
        with self._changed:
            if due_frame.generation == self.generation:
                self._committed, self.position = due_frame, due_frame.frame.index
            return due_frame.generation == self.generation

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._give_up.set()
            self._switch_to(None)

    def join(self, deadline: float) -> bool:
        """Whether every reader has ended by that `perf_counter` time."""
        for reader in self._readers:
            reader.join(deadline - perf_counter())
        return not any(reader.is_alive() for reader in self._readers)

    @property
    def _is_reading(self) -> bool:
        return self._needs_frame or not self.paused

    def _restart(self, index: int) -> None:
        self.generation += 1
        self._next, self._needs_frame = index, True
        self._latest = self._committed = None
        self._backlog.clear()
        self._changed.notify_all()

    def _switch_to(self, source: Source | None, index: int = 0) -> None:
        if self.source:
            self.source.interrupt()
        self.source, self.position, self.last_index, self.has_failed = source, index, None, False
        self.stop_batches()
        self._first = None
        self._segment += 1
        self._restart(index)

    def _read(
        self,
        opener: Opener,
        take_over: Callable[[Opened], None],
        give_up: threading.Event,
        repeat_still: bool,
    ) -> None:
        source = None
        try:
            opened = opener(give_up)
            with opened.source as source:
                with self._changed:
                    if give_up.is_set():
                        return
                    self._switch_to(source, opened.first_frame)
                    take_over(opened)
                    self.paused = source.is_still and not repeat_still
                    self.is_opening, self._give_up = False, threading.Event()
                (self._follow if source.is_live else self._play)(opened)
        except Exception as error:
            with self._changed:
                matters = not give_up.is_set() if source is None else source is self.source
                if matters and source is None:
                    self.is_opening = False
                elif matters:
                    self.paused = self.has_failed = True
                    self.stop_batches()
            if matters:
                self._report(error)

    def _follow(self, opened: Opened) -> None:
        source = opened.source
        for frame in source.frames():
            with self._changed:
                if self.source is not source:
                    return
                if self._needs_frame or not (self.paused or self._is_left_out(frame)):
                    self._offer(frame, opened, 0.0)  # the wait for a camera is no decoding time
        raise SourceError(f"{source.name} has ended. Open it again to reconnect.")

    def _play(self, opened: Opened) -> None:
        source = opened.source
        cursor = Cursor(source)
        previous: Frame | None = None
        due = 0.0
        while True:
            with self._changed:
                self._changed.wait_for(
                    lambda: self._is_reading or self.source is not source or source.card_sharing
                )
                if self.source is not source:
                    return
                index, generation, jumped = self._next, self.generation, self._needs_frame
                is_reading, device = self._is_reading, self.batches and self.batches.settings.device
            # At a file's own pace the software keeps up, and it seeks sooner.
            cursor.use_card(is_reading and not jumped and device == "gpu")
            if not is_reading:
                continue
            started = perf_counter()
            frame = cursor.at(index)
            at_end = frame is None
            if not (frame := frame or cursor.last_before(index)):
                raise SourceError(f"{source.name} has no readable frame.")
            now = perf_counter()
            with self._changed:
                if self.source is source and at_end:
                    self.last_index = frame.index
                if generation != self.generation:
                    continue
                if at_end and not jumped:
                    self._reach_end(generation)
                    continue
                if not jumped and self._is_left_out(frame):
                    self._next = frame.index + 1
                    continue
                follows = previous is not None and frame.time > previous.time
                due += frame.time - previous.time if previous and follows else 1 / (source.fps or USUAL_FPS)
                if jumped or not self.paced or due < now - MOST_LATE:
                    due = now
                if self._await_turn(due, generation):
                    self._offer(frame, opened, now - started)
                    previous = frame

    def _is_left_out(self, frame: Frame) -> bool:
        """By `every`. A seek or a step may still go to any frame."""
        every, latest, first = self._every(), self._latest, self._first
        if every == 1 or not (latest and first) or latest.segment != self._segment:
            return False
        before, now = (
            period_of(every, each.index - first[0], each.time - first[1]) for each in (latest.frame, frame)
        )
        return before == now

    def _reach_end(self, generation: int) -> None:
        if self.loop or self.last_index == 0:
            self._segment += 1
            self._next = 0
            return
        self._backlog.end_batch()
        self._changed.notify_all()
        self._changed.wait_for(lambda: generation != self.generation or len(self._backlog.ready) <= 1)
        self.paused |= generation == self.generation

    def _await_turn(self, due: float, generation: int) -> bool:
        """Whether the frame is still wanted when its time has come and there is room for it."""

        def stale() -> bool:
            return generation != self.generation or not self._is_reading

        self._changed.wait_for(lambda: stale() or not self.paced, due - perf_counter())
        self._changed.wait_for(lambda: stale() or self._has_room())
        return not stale()

    def _has_room(self) -> bool:
        if self.batches and self._committed:
            return bool(self._backlog.gathered) or len(self._backlog.ready) <= self.batches.room
        return not self._backlog.ready or not (self.every_frame or self._must_keep)

    def _offer(self, frame: Frame, opened: Opened, decode: float) -> None:
        self._first = self._first or (frame.index, frame.time)
        self._latest = DueFrame(frame, opened, self.generation, self._segment, decode)
        self._next, self._needs_frame, self._must_keep = frame.index + 1, False, self.every_frame
        if not (self.batches and self._committed):  # before that, a pause could not take frames back
            self._backlog.ready = deque([self._latest])
        elif not self._backlog.gather(self._latest):
            return
        self._changed.notify_all()
