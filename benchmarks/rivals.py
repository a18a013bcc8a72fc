"""The rivals of everything.py and networks_compared.py. It runs in their environment, without Framehawk.

    python benchmarks/rivals.py '["FUNCTION", {"ARGUMENT": ...}]'

A timed function prints a line of JSON with the boxes of each frame.
"""

import json
import os
import sys
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

ARRAYS = 8
PERSON = 0
YUNET_CONFIDENCE = 0.5
TILE, TILE_STEP = 640, 512
RESULTS, sys.stdout = sys.stdout, sys.stderr  # the libraries print too
os.environ.update(
    YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1"
)


def report(rows):
    print(json.dumps(rows), file=RESULTS, flush=True)


def frames_of(clip):
    capture = cv2.VideoCapture(clip)
    while (frame := capture.read()[1]) is not None:
        yield frame


def place_of(device):
    return "cuda:0" if device == "gpu" else "cpu"


def load_ultralytics(model):
    from ultralytics import RTDETR, YOLO

    return (RTDETR if "rtdetr" in Path(model).name else YOLO)(model)


def ultralytics(clip, device, model, **options):
    results = load_ultralytics(model).predict(
        clip, stream=True, verbose=False, device=place_of(device), **options
    )
    for result in results:
        report(result.boxes.data.tolist())


def ultralytics_arrays(clip, device, model, **options):
    network = load_ultralytics(model)
    for image in cycle(islice(frames_of(clip), ARRAYS)):
        [result] = network.predict(image, verbose=False, device=place_of(device), **options)
        report(len(result.boxes.data.cpu()))


def ultralytics_tiles(clip, device, model, **options):
    """The whole frame, then its tiles as one batch, and NMS over both."""
    import torch
    from torchvision.ops import batched_nms

    def starts(length):
        return sorted({min(start, max(length - TILE, 0)) for start in range(0, length, TILE_STEP)})

    network, options = load_ultralytics(model), {"verbose": False, "device": place_of(device), **options}
    for image in frames_of(clip):
        corners = [(x, y) for y in starts(image.shape[0]) for x in starts(image.shape[1])]
        tiles = network.predict([image[y : y + TILE, x : x + TILE] for x, y in corners], **options)
        rows = torch.cat(
            [network.predict(image, **options)[0].boxes.data]
            + [
                tile.boxes.data + tile.boxes.data.new_tensor([x, y, x, y, 0, 0])
                for tile, (x, y) in zip(tiles, corners, strict=True)
            ]
        ).float()
        report(rows[batched_nms(rows[:, :4], rows[:, 4], rows[:, 5], 0.5)].tolist())


def supervision(clip, device, model):
    """Follows people with ByteTrack, and counts them at the middle. `clip` may be a list of streams."""
    import supervision as sv
    from trackers import ByteTrackTracker

    if isinstance(clip, list):
        Path("cameras.streams").write_text("\n".join(clip))
        clip = "cameras.streams"
    counters = {}
    for result in load_ultralytics(model).predict(
        clip, stream=True, verbose=False, device=place_of(device), classes=[PERSON]
    ):
        if result.path not in counters:
            height, width = result.orig_shape
            middle = sv.Point(width / 2, 0), sv.Point(width / 2, height)
            counters[result.path] = ByteTrackTracker(), sv.LineZone(*middle)
        tracker, line = counters[result.path]
        line.trigger(found := tracker.update(sv.Detections.from_ultralytics(result)))
        report([found.xyxy.tolist(), line.in_count, line.out_count])


def load_transformers(model, device):
    """From a BGR image and a confidence to rows of xyxy, score and class. In fp16 on a GPU."""
    import torch
    from transformers import AutoImageProcessor, AutoModelForObjectDetection

    place, dtype = place_of(device), torch.float16 if device == "gpu" else torch.float32
    processor = AutoImageProcessor.from_pretrained(model)
    network = AutoModelForObjectDetection.from_pretrained(model, dtype=dtype).to(place).eval()

    @torch.inference_mode()
    def detect(image, confidence):
        rgb = torch.from_numpy(image).to(place).permute(2, 0, 1).flip(0)
        outputs = network(pixel_values=processor(rgb, return_tensors="pt")["pixel_values"].to(dtype))
        [found] = processor.post_process_object_detection(
            outputs, threshold=confidence, target_sizes=[image.shape[:2]]
        )
        return torch.column_stack([found["boxes"], found["scores"], found["labels"]]).tolist()

    return detect, network.config.id2label


def transformers(clip, device, model, confidence):
    detect, _ = load_transformers(model, device)
    for image in frames_of(clip):
        report(detect(image, confidence))


def face_detector_yn(clip, device, model):
    """On the CPU whatever the device, as OpenCV's wheels have no CUDA."""
    detector = cv2.FaceDetectorYN.create(model, "", (320, 320), YUNET_CONFIDENCE)
    for image in frames_of(clip):
        detector.setInputSize(image.shape[1::-1])
        faces = detector.detect(image)[1]
        report([] if faces is None else faces.tolist())


def deface(clip, device):
    """Its own command with its defaults, which chooses the device too."""
    from deface import deface as tool

    hide = tool.anonymize_frame

    def hide_and_report(found, *others, **options):
        hide(found, *others, **options)
        report(found.tolist())

    tool.anonymize_frame, sys.argv = hide_and_report, ["deface", clip, "--output", "out.mp4"]
    tool.main()


def answers(model, pictures, confidence, masks_folder):
    """A line for each picture: its rows, their class names, and a file with their masks."""
    if not model.endswith((".onnx", ".pt")):
        detect, names = load_transformers(model, "cpu")
        for picture in pictures:
            rows = detect(cv2.imread(picture), confidence)
            report({"rows": rows, "labels": [names[int(row[5])] for row in rows]})
        return
    network = load_ultralytics(model)
    for number, picture in enumerate(pictures):
        [result] = network.predict(picture, conf=confidence, retina_masks=True, verbose=False, device="cpu")
        if result.boxes is None:
            sys.exit(f"Its task is {network.task}.")
        rows = result.boxes.data.tolist()
        answer = {"rows": rows, "labels": [result.names[int(row[5])] for row in rows]}
        if result.masks is not None:
            answer["masks"] = f"{masks_folder}/{number}.npy"
            np.save(answer["masks"], result.masks.data.numpy().astype(bool))
        report(answer)


if __name__ == "__main__":
    name, arguments = json.loads(sys.argv[1])
    globals()[name](**arguments)
