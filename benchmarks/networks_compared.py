"""Compares our boxes, scores, classes and masks with Ultralytics' and transformers' own.

    python benchmarks/networks_compared.py --rivals PYTHON MODEL... --pictures PICTURE...

A MODEL is an ONNX file, which Ultralytics runs too; or a folder with onnx/model.onnx and the weights for
transformers; or `detr`. Ours runs twice: plain (`--precision fp32 --batch 1`) and with its defaults.
Boxes pair up within a class. One without a partner counts only if it is clear of the least score.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import cv2
import kernels_only  # noqa: F401
import numpy as np
from everything import add_rival_options, rival_process
from scipy.optimize import linear_sum_assignment

import framehawk
from framehawk.errors import FramehawkError
from framehawk.masks import frame_masks

SETTINGS = {"plain": {"precision": "fp32", "batch": 1}, "default": {}}
LEAST_IOU = 0.5
CLEAR = 0.1  # of score
TITLES = (
    *("Model", "Ours", "Pairs", "Only theirs", "Only ours"),
    *("Edge, px: median / most", "Score: median / most", "Mask IoU: median / least"),
)


def box_ious(these, those):
    these, those = these[:, None], those[None]
    sides = np.minimum(these[..., 2:], those[..., 2:]) - np.maximum(these[..., :2], those[..., :2])
    shared = sides.clip(0).prod(axis=2)
    areas = sum((boxes[..., 2:] - boxes[..., :2]).prod(axis=2) for boxes in (these, those))
    return shared / np.maximum(areas - shared, 1e-9)


def compare(found, answers, images, confidence):
    """The cells after a line's names."""
    edges, scores, masks, only_theirs, only_ours = [], [], [], 0, 0
    for ours, answer, image in zip(found, answers, images, strict=True):
        size_wh, rows = image.shape[1::-1], np.reshape(answer["rows"], (-1, 6))
        boxes = rows[:, :4].clip(0, size_wh * 2)  # transformers does not clip
        is_same_class = np.array(ours.labels, str)[:, None] == np.array(answer["labels"], str)
        ious = box_ious(ours.xyxy, boxes) * is_same_class
        mine, theirs = linear_sum_assignment(ious - abs(ours.confidence[:, None] - rows[:, 4]) / 10, True)
        is_pair = ious[mine, theirs] >= LEAST_IOU
        mine, theirs = mine[is_pair], theirs[is_pair]
        only_ours += (np.delete(ours.confidence, mine) > confidence + CLEAR).sum()
        only_theirs += (np.delete(rows[:, 4], theirs) > confidence + CLEAR).sum()
        edges += list(abs(ours.xyxy[mine] - boxes[theirs]).max(axis=1))
        scores += list(abs(ours.confidence[mine] - rows[theirs, 4]))
        if "masks" in answer:
            those = np.load(answer["masks"])[theirs]
            these = np.zeros_like(those) if ours.box_masks is None else frame_masks(ours[mine], size_wh)
            masks += list((these & those).sum(axis=(1, 2)) / (these | those).sum(axis=(1, 2)))
    spreads = [
        f"{np.median(values):.{digits}f} / {worst(values):.{digits}f}" if values else ""
        for values, worst, digits in ((edges, max, 2), (scores, max, 3), (masks, min, 2))
    ]
    return [len(edges), only_theirs, only_ours, *spreads]


def lines(model, arguments, folder):
    theirs = str(Path(model).with_suffix(".pt")) if arguments.pt and model.endswith(".onnx") else model
    command, environment = rival_process(
        arguments,
        "answers",
        model="facebook/detr-resnet-50" if model == "detr" else theirs,
        pictures=arguments.pictures,
        confidence=arguments.confidence,
        masks_folder=folder,
    )
    rival = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    images = [cv2.imread(picture) for picture in arguments.pictures]
    file = str(Path(model, "onnx/model.onnx")) if Path(model).is_dir() else model
    for name, options in SETTINGS.items():
        try:
            found = framehawk.Detector(
                model=file, confidence=arguments.confidence, device=arguments.device, **options
            ).batch(images)
        except FramehawkError as error:
            yield [name, f"Refused: {error}"]
            return
        if rival.returncode:
            yield [name, f"{sum(map(len, found))} boxes. The rival failed: {rival.stderr.splitlines()[-1]}"]
        else:
            answers = map(json.loads, rival.stdout.splitlines())
            yield [name, *compare(found, answers, images, arguments.confidence)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="+", metavar="MODEL")
    add_rival_options(parser)
    parser.add_argument("--pictures", nargs="+", required=True)
    parser.add_argument("--pt", action="store_true", help="Ultralytics runs the .pt, whose padding it trims")
    parser.add_argument("--confidence", type=float, default=0.25)
    parser.add_argument("--device", choices=("cpu", "gpu"), default="cpu", help="ours; theirs is the CPU")
    arguments = parser.parse_args()
    print("|", " | ".join(TITLES), "|\n" + "|---" * len(TITLES) + "|")
    with tempfile.TemporaryDirectory() as folder:
        for model in arguments.models:
            for cells in lines(model, arguments, folder):
                print("|", " | ".join(map(str, [Path(model).name, *cells])), "|", flush=True)


if __name__ == "__main__":
    main()
