"""Times Mask R-CNN beside its rivals in one run, and scores the bundled model.

    python benchmarks/maskrcnn.py [resnet50] [person-gpu] [person-cpu] [--annotations VAL.json]

resnet50    ResNet-50-FPN with random weights on the GPU, against torchvision and its stock export
person-gpu  the bundled model, from a 1080p frame in host memory to masks
person-cpu  the same on the CPU, against torchvision eager with the same weights; use taskset for two cores

Without names, all that this machine can run. --annotations adds mask AP in each precision.
"""

import argparse
import sys
import tempfile
import warnings
from copy import deepcopy
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter

import av
import cv2
import kernels_only  # noqa: F401
import numpy as np
import torch
from torchvision.models.detection import maskrcnn_resnet50_fpn

import framehawk
from framehawk.detectors.neural.detector import create
from framehawk.detectors.neural.session import onnxruntime  # with its telemetry off
from framehawk.devices import availability, open_device
from framehawk.devices.base import CORES
from framehawk.engine.engine import Engine
from framehawk.frame import ArrayPicture, Frame
from framehawk.modeltools.evaluate import evaluate
from framehawk.modeltools.sampling import planar
from framehawk.project.specs import NetworkSpec, passes_of
from framehawk.sources import open_source

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from footage import PEDESTRIANS, bgr_frame
from person_module import person_module

CANDIDATES = 200
DETECTIONS = 20


def milliseconds(work, seconds):
    for _ in range(4):
        work()
    times = []
    deadline = perf_counter() + seconds
    while not times or perf_counter() < deadline:
        started = perf_counter()
        work()
        times.append(perf_counter() - started)
    return median(times) * 1000


def random_resnet50(image):
    """Batch norms are fitted to the image, and the threshold passes a realistic number of candidates."""
    torch.manual_seed(0)
    model = maskrcnn_resnet50_fpn(weights=None, weights_backbone=None, box_detections_per_img=DETECTIONS)
    model.to(image.device).eval()
    for layer in model.backbone.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.train().momentum = 1
    logits = []
    hook = model.roi_heads.box_predictor.register_forward_hook(lambda _, __, out: logits.append(out[0]))
    with torch.no_grad():
        model([image])
        model.eval()([image])
    hook.remove()
    model.roi_heads.score_thresh = (
        logits[-1].softmax(1)[:, 1:].flatten().topk(CANDIDATES + 1).values[-1].item()
    )
    return model


def stock_export(model, image, path):
    """torchvision's own export on the CUDA provider, from and to GPU memory."""
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            deepcopy(model).cpu(),
            ([image.cpu()],),
            path,
            input_names=["image"],
            opset_version=17,
            dynamo=False,
        )
    onnxruntime.set_default_logger_severity(3)
    session = onnxruntime.InferenceSession(path, providers=["CUDAExecutionProvider"], enable_fallback=0)
    assert session.get_providers()[0] == "CUDAExecutionProvider"

    def run():
        binding = session.io_binding()
        binding.bind_input("image", "cuda", 0, np.float32, tuple(image.shape), image.data_ptr())
        for output in session.get_outputs():
            binding.bind_output(output.name, "cuda")
        session.run_with_iobinding(binding)

    return run


def resnet50(folder, seconds):
    pixels = planar(cv2.resize(bgr_frame(PEDESTRIANS), (1333, 750)))
    image = torch.from_numpy(pixels[0]).cuda() / 255
    model = random_resnet50(image)
    framehawk.export(model, folder / "resnet50.onnx")
    spec = NetworkSpec(
        model=folder / "resnet50.onnx", confidence=model.roi_heads.score_thresh, max_detections=DETECTIONS
    )
    device = open_device("gpu")
    with device.active():
        detect = partial(create(spec, device).detect, device.constant(pixels), spec)
        ours, found = milliseconds(detect, seconds), len(detect().per_image[0])

    def eager():
        with torch.inference_mode():
            model([image])
        torch.cuda.synchronize()

    rivals = {
        "torchvision eager": milliseconds(eager, seconds),
        "its stock export": milliseconds(stock_export(model, image, folder / "stock.onnx"), seconds),
    }
    print(f"ResNet-50-FPN, 750x1333, 1000 proposals, {found} detections")
    print(f"  Framehawk: {ours:.2f} ms, {min(rivals.values()) / ours:.1f}x the faster rival")
    for name, time in rivals.items():
        print(f"  {name}: {time:.2f} ms")


def full_hd_frames(folder):
    """One picture as a decoder gives it, and as a BGR array."""
    bgr = cv2.resize(bgr_frame(PEDESTRIANS)[72:504], (1920, 1080))
    with av.open(str(folder / "frame.mkv"), "w") as container:
        stream = container.add_stream("ffv1", rate=30, width=1920, height=1080, pix_fmt="yuv420p")
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(bgr, format="bgr24")), *stream.encode()])
    with open_source(str(folder / "frame.mkv")) as source:
        return {"video frame": next(source.frames()), "BGR array": Frame("", 0, 0, ArrayPicture(bgr))}


def person_gpu(folder, seconds):
    passes = passes_of([NetworkSpec()])
    print("person, 1080p in host memory to masks, GPU, one frame at a time")
    for name, frame in full_hd_frames(folder).items():
        process = partial(Engine("gpu").process, [frame], passes)
        time = milliseconds(process, seconds)
        print(f"  {name}: {time:.2f} ms, {1000 / time:.0f} frames/s, {len(process()[0].detections)} people")


def person_cpu(folder, seconds):
    torch.set_num_threads(CORES)
    image = bgr_frame(PEDESTRIANS)
    model = person_module()
    model.roi_heads.score_thresh = NetworkSpec.confidence
    with torch.inference_mode():
        rival = milliseconds(lambda: model([torch.from_numpy(planar(image)[0]) / 255]), seconds)
    print(f"person, 768x576, {CORES} cores\n  torchvision eager: {rival:.0f} ms")
    for precision in ("auto", "fp32"):
        detector = framehawk.Detector(detector="maskrcnn", device="cpu", precision=precision)
        time = milliseconds(partial(detector, image), seconds)
        print(f"  --precision {precision}: {time:.0f} ms, {1000 / time:.1f} frames/s, {rival / time:.1f}x")


def accuracy(annotations):
    runs = [("cpu", "fp32"), ("cpu", "int8")] + [("gpu", "fp16")] * availability("gpu").usable
    print(f"person on {annotations.name}")
    for device, precision in runs:
        mask = evaluate(NetworkSpec(precision=precision), annotations, device=device).mask
        print(f"  {precision} on {device}: mask AP {mask['AP']:.4f}, AP50 {mask['AP50']:.4f}")


def main():
    figures = {"resnet50": resnet50, "person-gpu": person_gpu, "person-cpu": person_cpu}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--annotations", type=Path)
    parser.add_argument("--seconds", type=float, default=3, help="for each timing")
    asked = parser.parse_args()
    gpu = availability("gpu")
    print(f"GPU: {gpu.detail}")
    with tempfile.TemporaryDirectory() as folder:
        for name in asked.names or (figures if gpu.usable else ["person-cpu"]):
            figures[name](Path(folder), asked.seconds)
    if asked.annotations:
        accuracy(asked.annotations)


if __name__ == "__main__":
    main()
