"""Times a process that prints a line for each frame. For Linux."""

import os
import signal
import subprocess
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

STATE_FIELDS = 3  # of /proc/PID/stat, counting from 1, up to the first after the name
SESSION, USER_TICKS, SYSTEM_TICKS = (field - STATE_FIELDS for field in (6, 14, 15))


class Figures(NamedTuple):
    fps: float
    cpu_ms: float  # for each frame
    start_s: float  # until the first result
    peak_mb: float


class _Moment(NamedTuple):
    frames: int
    seconds: float
    cpu_seconds: float
    peak_mb: float


def time_process(command, seconds, patience, settling=1.0, is_numbered=False, is_whole=False, **popen):
    """Its rate from `settling` seconds after its first result; or with `is_whole`, from launch to end.

    If `is_numbered`, each line holds the number of frames so far.
    """
    launched = perf_counter()
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, start_new_session=True, **popen
        ) as process,
    ):
        (watchdog := threading.Timer(patience, _kill, [process])).start()
        counts = map(int, process.stdout) if is_numbered else (n for n, _ in enumerate(process.stdout, 1))
        try:
            next(counts)
            first = perf_counter()
            start, end = (
                (_Moment(0, launched, 0, 0), _ending(process, counts))
                if is_whole
                else _steady_stretch(process, counts, settling, seconds)
            )
        except (StopIteration, OSError):
            errors.seek(0)
            problem = "ended early" if watchdog.is_alive() else f"took over {patience} s"
            raise ChildProcessError(f"It {problem}: {errors.read().decode()[-2000:]}") from None
        finally:
            watchdog.cancel()
            _kill(process)
    frames, elapsed, cpu, _ = (after - before for before, after in zip(start, end, strict=True))
    return Figures(frames / elapsed, 1000 * cpu / frames, first - launched, end.peak_mb)


def _steady_stretch(process, counts, settling, seconds):
    """Results come in batches, so both ends are the first result after a certain time."""
    moments = []
    for wait in (settling, seconds):
        due = perf_counter() + wait
        frames = next(count for count in counts if perf_counter() >= due)
        moments.append(_Moment(frames, perf_counter(), *_usage_of(process.pid)))
    return moments


def _ending(process, counts):
    frames = max(counts, default=1)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise ChildProcessError
    return _Moment(frames, perf_counter(), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def _usage_of(session):
    """CPU seconds and peak megabytes, with those of its children, such as an ffmpeg."""
    ticks = peak_kb = 0
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):  # it has ended
            fields = (folder / "stat").read_text().rpartition(")")[2].split()
            if int(fields[SESSION]) == session:
                ticks += int(fields[USER_TICKS]) + int(fields[SYSTEM_TICKS])
                peak_kb += int((folder / "status").read_text().split("VmHWM:")[1].split()[0])
    return ticks / os.sysconf("SC_CLK_TCK"), peak_kb / 1024


def _kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
