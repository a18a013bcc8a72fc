"""Times whole runs on one long 1080p file, from decoding to the finished outputs. For Linux.

    python benchmarks/throughput.py [--device gpu] [--yolo yolo11n.onnx] [--rows cascade video]

A clip is looped into H.264 at 8 Mbit/s. Each row runs in a process of its own, as the command
line would run it, and is timed from five seconds after its first result.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path
from time import perf_counter, process_time, sleep

import kernels_only  # noqa: F401

LINE = {"line": "50%,0,50%,100%"}
ROWS = {
    "yolo": {"output": "out.jsonl"},
    "person, line": {"find": "person", **LINE, "output": "out.jsonl"},
    "cascade": {"output": "out.jsonl"},
    "masks": {"model": "person", "output": "out.jsonl"},
    "video": {"model": "person", "output": "out.mp4"},
    "anonymized": {"anonymize": True, "output": "out.mp4"},
    "faces hidden": {"hide": "faces", "output": "out.mp4"},
    "JPEG": {"output": "out/{frame}.jpg"},
}
LOOP_FRAMES = 120
BIT_RATE = 8_000_000
SMALL_CARD_BYTES = 6 * 2**30  # that are free of 8 GB
SETTLING = 5.0  # seconds, in which a network's second engine loads


def child(clip, options, seconds, decoders):
    from framehawk.process import tune_process

    tune_process()
    from framehawk.jobs.pool import JobPool
    from framehawk.jobs.run import jobs_for

    if decoders == 0:
        sys.modules["PyNvVideoCodec"] = None
    elif decoders:
        from framehawk.devices import nvdec

        nvdec.capacity = lambda _: nvdec.Capacity(decoders, SMALL_CARD_BYTES // 3)
    launched = perf_counter()
    with JobPool(jobs_for(clip, options)) as pool:
        [summary] = pool.summaries
        pool.start()
        while not summary.frames and not pool.wait(0.01):
            pass
        first = perf_counter() - launched
        sleep(SETTLING)
        before = summary.frames, perf_counter(), process_time()
        pool.wait(seconds)
        frames, elapsed, cpu = (
            now - then
            for now, then in zip((summary.frames, perf_counter(), process_time()), before, strict=True)
        )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{frames / elapsed:,.0f} | {1000 * cpu / frames:.1f} | {first:.1f} | {peak:,.0f}")


def write_clip(path, frames, video=None):
    import av
    from looped import write_looped

    from framehawk.bundled import bundled

    with av.open(video or bundled("assets") / "pedestrians.avi") as container:
        loop = list(islice(container.decode(video=0), LOOP_FRAMES))
    write_looped(path, loop, (1920, 1080), frames // len(loop) + 1, BIT_RATE)


def main():
    if sys.argv[1:2] == ["--child"]:
        return child(*json.loads(sys.argv[2]))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--clip", type=Path, help="keep the looped clip here, or use the one that is there")
    parser.add_argument("--video", help="to loop; else the bundled pedestrians")
    parser.add_argument("--device", choices=("cpu", "gpu"), default="cpu")
    parser.add_argument("--yolo", type=Path, metavar="FILE.onnx", help="the model of the row yolo")
    parser.add_argument("--rows", nargs="*", default=ROWS, choices=ROWS)
    parser.add_argument("--batch", type=int)
    parser.add_argument("--decoders", type=int, help="use only so many, and 8 GB; with 0, FFmpeg decodes")
    parser.add_argument("--seconds", type=float, default=4)
    arguments = parser.parse_args()
    print("| Work | Frames/s | CPU a frame, ms | First result, s | Peak, MB |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as folder:
        if not (clip := (arguments.clip or Path(folder, "clip.mp4")).absolute()).exists():
            rate = 4000 if arguments.device == "gpu" else 200
            write_clip(clip, int(rate * (arguments.seconds + SETTLING + 2)), arguments.video)
        for row in filter(lambda row: arguments.yolo or row != "yolo", arguments.rows):
            options = {**ROWS[row], "device": arguments.device, "batch": arguments.batch}
            options |= {"model": str(arguments.yolo.absolute())} if row == "yolo" else {}
            given = json.dumps([str(clip), options, arguments.seconds, arguments.decoders])
            with tempfile.TemporaryDirectory() as outputs:
                Path(outputs, "out").mkdir()
                command = [sys.executable, Path(__file__).absolute(), "--child", given]
                done = subprocess.run(command, cwd=outputs, stdout=subprocess.PIPE, text=True, check=False)
            print(f"| {row} | {done.stdout.strip() or 'failed'} |", flush=True)
    return None


if __name__ == "__main__":
    main()
