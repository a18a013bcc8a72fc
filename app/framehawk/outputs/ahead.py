"""Lets writers encode on all cores, while each result is still written before it is handed on."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor

from framehawk.devices.base import CORES
from framehawk.errors import FramehawkError
from framehawk.outputs.base import Writer
from framehawk.result import Result

MOST_PIXELS = 32 * 1920 * 1080  # of the frames that are ahead


def encoded_ahead(
    results: Iterable[Result], writers: Callable[[], list[Writer]]
) -> Generator[Result, None, None]:
    """The same results. They are read ahead only while one of the writers finds them slow to encode."""
    ahead: deque[Result] = deque()
    pool = ThreadPoolExecutor(CORES, "framehawk-encode")
    try:
        for result in results:
            width, height = result.record.size_wh
            begun = [writer.look_ahead(result, pool) for writer in writers()]
            ahead.append(result)
            while len(ahead) > (min(2 * CORES - 2, MOST_PIXELS // (width * height)) if any(begun) else 0):
                yield ahead.popleft()
        yield from ahead
    except FramehawkError:  # the frames before it are still good
        yield from ahead
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
