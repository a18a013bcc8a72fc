"""Times today's networks beside their makers' tools, through each interface. For Linux.

    python benchmarks/networks.py --rivals PYTHON --exports FOLDER [--device gpu] [--rows yolo11n detr]

PYTHON has ultralytics, transformers, timm, onnxslim and onnxruntime. FOLDER has yolo11n.pt, yolo26n.pt and
yolov8n-seg.pt; their ONNX files are exported there if they are missing. Each figure comes from a process of
its own, on VIDEO looped into H.264 at 8 Mbit/s for 1080p. A speed-up is against the row's first rival.
Rivals print boxes only, even where they compute masks.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import kernels_only  # noqa: F401
from everything import INTERFACES, SETTLING, figure, time_interface, time_process

SIZES = {"360p": (640, 360), "1080p": (1920, 1080), "4K": (3840, 2160)}
ROWS = ("decoder", "yolo11n", "array", "360p", "4K", "detr", "vehicle", "yunet", "seg", "yolo26n", "tiles")
LOOP_FRAMES = 90
BIT_RATE = 8_000_000  # at 1080p
MOST_FPS = 12_000
ARRAYS = 8
VEHICLES = [1, 2, 3, 5, 7]  # COCO's bicycle, car, motorcycle, bus and truck
FP16 = {"quantize": 16}


def add_rival_options(parser):
    parser.add_argument("--rivals", required=True, metavar="PYTHON", help="the rivals' interpreter")
    parser.add_argument("--rivals-path", default="", metavar="PYTHONPATH", help="theirs; ours is not passed")


def rival_process(arguments, function, /, **given):
    """The command and the environment that call a function of network_rivals.py."""
    script = str(Path(__file__).with_name("network_rivals.py"))
    environment = {**os.environ, "PYTHONPATH": arguments.rivals_path}
    return [arguments.rivals, script, json.dumps([function, given])], environment


def child(work, clip, options):
    import av

    with av.open(clip) as container:
        container.streams.video[0].thread_type = "AUTO"
        frames = container.decode(video=0)
        if work == "decoder":
            for _ in frames:
                print(flush=True)
            return
        images = [frame.to_ndarray(format="bgr24") for frame in islice(frames, ARRAYS)]
    import framehawk

    detector = framehawk.Detector(**options)
    for image in cycle(images):
        print(len(detector(image)), flush=True)


class Benchmark:
    def __init__(self, arguments, folder):
        self.arguments, self.folder = arguments, folder
        self.is_gpu = arguments.device == "gpu"
        self.clip = cache(self._clip)

    def _clip(self, size):
        import av
        from looped import write_looped

        share = SIZES[size][0] * SIZES[size][1] / (1920 * 1080)
        most_fps = min((5000 if self.is_gpu else 250 * os.cpu_count()) / share, MOST_FPS)
        with av.open(self.arguments.video) as container:
            frames = list(islice(container.decode(video=0), LOOP_FRAMES))
        repeats = int(most_fps * (self.arguments.seconds + 2 * SETTLING) / len(frames)) + 1
        write_looped(path := f"{self.folder}/{size}.mp4", frames, SIZES[size], repeats, int(BIT_RATE * share))
        return path

    def call_rival(self, function, **given):
        command, environment = rival_process(self.arguments, function, **given)
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if done.returncode:
            raise ChildProcessError(done.stderr[-2000:])

    def exported(self, name):
        """Its PyTorch file and its ONNX file."""
        pt, onnx = (self.arguments.exports / (name + suffix) for suffix in (".pt", ".onnx"))
        if not onnx.exists():
            self.call_rival("export", model=str(pt))
        return str(pt), str(onnx)

    def detr(self):
        """The rival's model and ours."""
        if not self.arguments.random_detr:
            return "facebook/detr-resnet-50", "detr"
        from safetensors.numpy import load_file

        from framehawk.detectors.neural.detr import CONFIGURATIONS, FILE
        from framehawk.detectors.neural.detr.graph import detr_model

        theirs, ours = Path(self.folder, "transformers"), Path(self.folder, "detr")
        self.call_rival("write_random_detr", folder=str(theirs))
        ours.mkdir()
        (ours / FILE).write_bytes(detr_model(load_file(theirs / "model.safetensors")).SerializeToString())
        for name, content in CONFIGURATIONS.items():
            (ours / name).write_text(json.dumps(content))
        return str(theirs), str(ours / FILE)

    def contest(self, row):
        """Our options, and for each rival its name, function and arguments."""
        if row == "decoder":
            return {}, []
        if row == "detr":
            theirs, ours = self.detr()
            name = "transformers, " + ("fp16" if self.is_gpu else "fp32")
            return {"model": ours}, [(name, "transformers", {"model": theirs, "confidence": 0.9})]
        if row == "yunet":
            from framehawk.detectors.neural.files import locate
            from framehawk.project.specs import NetworkSpec

            given = {"model": str(locate(NetworkSpec(model="yunet"))), "confidence": 0.5}
            return {"model": "yunet"}, [("cv2.FaceDetectorYN, CPU", "face_detector_yn", given)]
        pt, onnx = self.exported({"seg": "yolov8n-seg", "yolo26n": "yolo26n"}.get(row, "yolo11n"))
        function = {"array": "ultralytics_arrays", "tiles": "ultralytics_tiles"}.get(row, "ultralytics")
        plain = {"model": pt, "classes": VEHICLES if row == "vehicle" else None}
        rivals = [(f"Ultralytics, {Path(pt).name}", function, plain)]
        if self.is_gpu and function == "ultralytics":
            rivals.append(("The same, fp16, batch 16", function, {**plain, **FP16, "batch": 16}))
        elif self.is_gpu:
            rivals.append(("The same, fp16", function, {**plain, **FP16}))
        if row in ("yolo11n", "array", "seg", "yolo26n"):
            rivals.append((f"Ultralytics, {Path(onnx).name}", function, {"model": onnx}))
        ours = {"vehicle": {"find": "vehicle"}, "tiles": {"model": onnx, "tiles": True}}
        return ours.get(row, {"model": onnx}), rivals

    def timings(self, row):
        """For each line of the table: who ran, and the figures or the error."""
        arguments, (options, rivals) = self.arguments, self.contest(row)
        clip, seconds = self.clip(row if row in SIZES else "1080p"), arguments.seconds
        options["device"] = arguments.device
        for name, function, given in rivals[: arguments.most_rivals]:
            command, environment = rival_process(
                arguments, function, clip=clip, device=arguments.device, **given
            )
            yield name, attempt(time_process, command, seconds, env=environment)
        if row in ("decoder", "array"):
            command = [sys.executable, __file__, "--child", json.dumps([row, clip, options])]
            name = "PyAV in software, alone" if row == "decoder" else "Framehawk, Detector"
            yield name, attempt(time_process, command, seconds)
            return
        for name in arguments.interfaces:
            yield f"Framehawk, {name}", attempt(time_interface, name, clip, options, seconds)


def attempt(work, *arguments, **keywords):
    """One failure does not cost the rest of the table."""
    try:
        return work(*arguments, **keywords)
    except ChildProcessError as error:
        print(error, file=sys.stderr)
        return None


def print_row(benchmark, row):
    rival_fps = None
    for number, (name, figures) in enumerate(benchmark.timings(row)):
        cells = ["failed", "", "", ""]
        if figures:
            speed_up = f"{figures['fps'] / rival_fps:.1f}x" if rival_fps else ""
            cells = [
                figure(figures["fps"]),
                speed_up,
                f"{figures['start_s']:.1f}",
                f"{figures['peak_mb']:.0f}",
            ]
            if number == 0 and not name.startswith("Framehawk"):
                rival_fps = figures["fps"]
        print("|", " | ".join([row, name, *cells]), "|", flush=True)


def main():
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    if sys.argv[1:2] == ["--child"]:
        return child(*json.loads(sys.argv[2]))
    from framehawk.bundled import bundled
    from framehawk.devices import availability

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", nargs="?", default=str(bundled("assets") / "pedestrians.avi"))
    add_rival_options(parser)
    parser.add_argument("--exports", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--device", choices=("cpu", "gpu"), default="cpu")
    parser.add_argument("--rows", nargs="+", default=ROWS, choices=ROWS)
    parser.add_argument("--interfaces", nargs="*", default=INTERFACES, choices=INTERFACES)
    parser.add_argument("--most-rivals", type=int, metavar="N", help="for each row; 0 times ours alone")
    parser.add_argument("--random-detr", action="store_true", help="random weights, for an offline machine")
    parser.add_argument("--seconds", type=float, default=3, help="for each figure")
    arguments = parser.parse_args()
    print("; ".join(availability(name).detail for name in dict.fromkeys(["cpu", arguments.device])))
    print("\n| Work | Program | Frames/s | Speed-up | First result, s | Peak, MB |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(arguments, folder)
        for row in arguments.rows:
            attempt(print_row, benchmark, row)
    return None


if __name__ == "__main__":
    main()
