"""Follows people on many RTSP streams at once, and prints what gets through. It needs Linux and mediamtx.

python benchmarks/cameras.py 16 48 100
python benchmarks/cameras.py 4 --size 1280x720 --device cpu
python benchmarks/cameras.py 8 --reconnections 200

The server and the publishers run on this machine, and their CPU time is not counted. A delay runs from the
moment at which a frame is due to be sent until its tracks and counts are ready.
"""

import argparse
import faulthandler
import heapq
import multiprocessing
import os
import signal
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, nullcontext
from fractions import Fraction
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import av
import kernels_only  # noqa: F401
import numpy as np

from framehawk.addresses import public_name

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from memory import gpu_megabytes, host_megabytes
from servers import rtsp_server, wait_until

FPS = 30
LOOP = 120  # frames, each of which bears its number as a row of black and white squares
BITS, SQUARE = 7, 32
BITS_PER_PIXEL = 8e6 / (1920 * 1080)  # in a second
STREAMS_PER_PUBLISHER = 25
WARM_UP_FRAMES = 60  # of each stream
PATIENCE = 40  # seconds
PROCESSES = multiprocessing.get_context("spawn")


def write_clip(path, video, size_wh):
    """As a camera encodes: no B-frames, and a key frame every second."""
    with av.open(video) as source, av.open(path, "w") as container:
        options = {"preset": "veryfast", "bf": "0", "g": str(FPS), "sc_threshold": "0"}
        stream = container.add_stream("libx264", rate=FPS, options=options)
        stream.codec_context.width, stream.codec_context.height = size_wh
        stream.codec_context.bit_rate = round(BITS_PER_PIXEL * size_wh[0] * size_wh[1])
        for number, frame in enumerate(islice(cycle(source.decode(video=0)), LOOP)):
            planes = frame.to_ndarray(width=size_wh[0], height=size_wh[1], format="yuv420p").copy()
            planes[:SQUARE, : BITS * SQUARE] = np.repeat(16 + 219 * (number >> np.arange(BITS) & 1), SQUARE)
            numbered = av.VideoFrame.from_ndarray(planes, "yuv420p")
            numbered.pts = number
            container.mux(stream.encode(numbered))
        container.mux(stream.encode())


def number_of(image):
    squares = image[SQUARE // 2, SQUARE // 2 :: SQUARE, 0][:BITS]
    return int((squares > 128) @ (1 << np.arange(BITS)))


def publish(clip, starts, ready):
    """Sends the clip's packets to each address again and again. Its frame 0 is due at that `start`."""
    with av.open(clip) as source:
        original = source.streams.video[0]
        packets = [(bytes(each), each.is_keyframe) for each in source.demux(original) if each.size]
        containers = [
            av.open(url, "w", "rtsp", container_options={"rtsp_transport": "tcp"}) for url in starts
        ]
        for container in containers:
            container.add_stream_from_template(original)
            container.start_encoding()
    ready.set()
    firsts = [(start, int((time.monotonic() - start) * FPS)) for start in starts.values()]
    due = sorted((start + number / FPS, place, number) for place, (start, number) in enumerate(firsts))
    while True:
        moment, place, number = due[0]
        time.sleep(max(moment - time.monotonic(), 0))
        data, is_keyframe = packets[number % LOOP]
        packet = av.Packet(data)
        packet.stream, packet.is_keyframe = containers[place].streams[0], is_keyframe
        packet.pts = packet.dts = number
        packet.time_base = Fraction(1, FPS)
        containers[place].mux(packet)
        heapq.heapreplace(due, (moment + 1 / FPS, place, number + 1))


@contextmanager
def publishing(clip, starts):
    urls, publishers = list(starts), []
    try:
        for first in range(0, len(urls), STREAMS_PER_PUBLISHER):
            own = {url: starts[url] for url in urls[first : first + STREAMS_PER_PUBLISHER]}
            publishers.append(PROCESSES.Process(target=publish, args=[clip, own, ready := PROCESSES.Event()]))
            publishers[-1].start()
            assert ready.wait(PATIENCE), "a publisher did not start"
        yield
    finally:
        for publisher in publishers:
            publisher.kill()
            publisher.join()


def keep_on(cores):
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), cores)


@contextmanager
def running(urls, arguments, on_result=None):
    """As the command line runs them."""
    keep_on(arguments.own_cores)
    from framehawk.process import tune_process

    tune_process()
    from framehawk import Project
    from framehawk.jobs.job import plan
    from framehawk.jobs.pool import JobPool

    project = Project.of(*urls, find="person", track=True, device=arguments.device, batch=arguments.batch)
    with JobPool(plan(project)) as pool:
        started = time.monotonic()
        faulthandler.dump_traceback_later(arguments.patience, exit=True)
        pool.start(on_result)
        for title, among, frames in [
            ("first result", any, 1),
            ("all have a result", all, 1),
            ("all are warm", all, WARM_UP_FRAMES),
        ]:
            while not among(each.frames >= frames for each in pool.summaries):
                if pool.wait(0.1):
                    sys.exit(f"The run has ended: {[each.error for each in pool.summaries]}")
            print(f"  {title} after {time.monotonic() - started:.1f} s", flush=True)
        faulthandler.cancel_dump_traceback_later()
        yield pool


def measure(starts, arguments):
    offsets, arrivals = {}, {public_name(url): [] for url in starts}
    due = dict(zip(arrivals, starts.values(), strict=True))

    def note(result):
        frame = result.frame
        if frame.source not in offsets:  # the only pixels that are looked at
            offsets[frame.source] = due[frame.source] + number_of(frame.image) / FPS - frame.time
        arrivals[frame.source].append((time.monotonic(), frame.time, len(result.detections)))

    with running(starts, arguments, note) as pool:
        began, cpu = time.monotonic(), time.process_time()
        pool.wait(arguments.seconds)
        ended, cpu = time.monotonic(), time.process_time() - cpu
        on_card = gpu_megabytes()
    delays, rates, people, sent = [], [], [], 0
    for url, rows in arrivals.items():
        done, times, found = np.array([row for row in rows if began <= row[0] < ended]).T
        delays += list(1000 * ((done - times - offsets[url]) % (LOOP / FPS)))
        rates.append(len(done) / (ended - began))
        people += list(found)
        sent += round((times[-1] - times[0]) * FPS) + 1
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    percentiles = ", ".join(f"{each:.0f}" for each in np.percentile(delays, [50, 95, 99]))
    print(
        f"{len(starts)} streams: {sum(rates):.0f} frames/s ({min(rates):.1f} to {max(rates):.1f} each), "
        f"{1 - len(delays) / sent:.2%} dropped; delay at 50, 95 and 99%: {percentiles} ms; "
        f"{cpu / (ended - began):.2f} cores; peak {peak:.0f} MB, "
        f"GPU {on_card:.0f} MB; {np.mean(people):.1f} people in a frame",
        flush=True,
    )


def endure(clip, starts, arguments):
    """Kills all publishers, and starts them again."""
    with ExitStack() as publishers:
        publishers.enter_context(publishing(clip, starts))
        with running(starts, arguments) as pool:
            rounds = -(-arguments.reconnections // len(starts))
            for done in range(rounds + 1):
                if done % max(rounds // 5, 1) == 0:
                    memory = f"host {host_megabytes():.0f} MB, GPU {gpu_megabytes():.0f} MB"
                    print(f"{done * len(starts)} reconnections: {memory}", flush=True)
                publishers.close()
                publishers.enter_context(publishing(clip, starts))
                before = [(each, each.frames) for each in pool.summaries]
                # More than a second, so that a GPU's decoder has taken over.
                wait_until(
                    lambda before=before: all(each.frames > had + 1.2 * FPS for each, had in before), PATIENCE
                )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("counts", nargs="+", type=int, help="of streams")
    parser.add_argument("--size", default="1920x1080")
    parser.add_argument("--video", help="what the streams show; else the bundled clip of people")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--batch", type=int, help="the most frames in a batch")
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--reconnections", type=int, help="print the memory over so many, instead")
    parser.add_argument(
        "--patience",
        type=float,
        default=PATIENCE,
        help="seconds to warm up; then it prints all stacks, and ends",
    )
    parser.add_argument("--cores", type=int, help="keep Framehawk on so many, and the cameras on the others")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the children are ended too
    cores = sorted(os.sched_getaffinity(0))
    arguments.own_cores = cores[: arguments.cores]
    keep_on(cores[arguments.cores :])

    from framehawk import Project
    from framehawk.sources.names import demo_clip

    video = arguments.video or str(demo_clip(Project.of(find="person")))
    with tempfile.TemporaryDirectory() as folder, rtsp_server(Path(folder)) as server:
        write_clip(clip := f"{folder}/clip.mp4", video, tuple(map(int, arguments.size.split("x"))))
        for count in arguments.counts:
            phases = np.random.default_rng(0).random(count)  # cameras are not in step
            starts = {f"{server}/cam{n}": time.monotonic() - phase for n, phase in enumerate(phases)}
            with nullcontext() if arguments.reconnections else publishing(clip, starts):
                # Each count in a new process, for its own peak of memory.
                work = partial(endure, clip) if arguments.reconnections else measure
                (reader := PROCESSES.Process(target=work, args=[starts, arguments])).start()
                try:
                    reader.join()
                finally:
                    reader.kill()
            if reader.exitcode:
                sys.exit(1)


if __name__ == "__main__":
    main()
