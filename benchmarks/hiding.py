"""How much of what should be hidden is, and how much of a picture that takes.

    python benchmarks/hiding.py faces FACES.json FOLDER --hide faces
    python benchmarks/hiding.py plates PLATES.json FOLDER --hide plates --size 48 --backgrounds FOLDER
    python benchmarks/hiding.py people PEOPLE.json FOLDER --hide people --size 60

The annotations are in COCO's format. Faces are searched in their photos. For plates and people, each
photo is scaled until the object has that width or height, and pasted into a 1080p or a 4K frame. These
are single pictures, so nothing is gained from neighbouring frames, as it is in a video.
"""

import argparse
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import cv2
import kernels_only  # noqa: F401
import numpy as np
from pycocotools.coco import COCO

import framehawk
from framehawk.render.covers import hidden

SMALLEST_FACE = 16
SHARES = (0.8, 0.95)  # of an object's box or mask
CHANGED = 8  # levels, in any colour
FRAMES = {"plates": ((1920, 1080), (3, 2)), "people": ((3840, 2160), (8, 5))}  # size, and cells
WHOLE_PERSON = 1.8, 100  # the least height over width, and the least height in the photo


def box_mask(xywh, shape):
    mask = np.zeros(shape[:2], np.uint8)
    x, y, width, height = xywh
    mask[max(round(y), 0) : round(y + height), max(round(x), 0) : round(x + width)] = 1
    return mask


def photos_of_faces(coco, images, folder):
    """Each scene is a picture, and the pixel positions of each object in it."""
    for image in images:
        pixels = cv2.imread(folder / image["file_name"])
        boxes = [each["bbox"] for each in coco.imgToAnns[image["id"]]]
        yield (
            pixels,
            [box_mask(box, pixels.shape).nonzero() for box in boxes if max(box[2:]) >= SMALLEST_FACE],
        )


def scaled_objects(coco, images, folder, kind, size):
    for image in images:
        for each in coco.imgToAnns[image["id"]]:
            _, _, width, height = each["bbox"]
            is_whole = not each["iscrowd"] and height >= max(WHOLE_PERSON[0] * width, WHOLE_PERSON[1])
            if kind == "plates" or is_whole:
                pixels = cv2.imread(folder / image["file_name"])
                mask = box_mask(each["bbox"], pixels.shape) if kind == "plates" else coco.annToMask(each)
                zoom = size / (width if kind == "plates" else height)
                yield [
                    cv2.resize(array, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
                    for array in (pixels, 255 * mask)
                ]


def pasted(objects, kind, backgrounds):
    (width, height), (columns, rows) = FRAMES[kind]
    cell_width, cell_height = width // columns, height // rows
    random = np.random.default_rng(0)
    for first in range(0, len(objects), columns * rows):
        frame, places = np.full((height, width, 3), 120, np.uint8), []
        if backgrounds:
            quarters = [
                cv2.resize(cv2.imread(path), (width // 2, height // 2))
                for path in random.choice(backgrounds, 4)
            ]
            frame = np.vstack([np.hstack(quarters[:2]), np.hstack(quarters[2:])])
        for cell, (pixels, mask) in enumerate(objects[first : first + columns * rows]):
            pixels, mask = pixels[:cell_height, :cell_width], mask[:cell_height, :cell_width]
            top = cell // columns * cell_height + random.integers(cell_height - len(pixels) + 1)
            left = cell % columns * cell_width + random.integers(cell_width - pixels.shape[1] + 1)
            frame[top : top + len(pixels), left : left + pixels.shape[1]] = pixels
            down, across = np.nonzero(mask > 127)
            places.append((down + top, across + left))
        yield frame, places


def scenes_of(asked):
    with redirect_stdout(None):
        coco = COCO(asked.annotations)
    images = list(coco.imgs.values())[
        {"all": slice(None), "even": slice(0, None, 2), "odd": slice(1, None, 2)}[asked.half]
    ]
    if asked.kind == "faces":
        return sorted(photos_of_faces(coco, images, asked.folder), key=lambda scene: scene[0].shape)
    objects = list(scaled_objects(coco, images, asked.folder, asked.kind, asked.size))
    return list(pasted(objects, asked.kind, sorted(asked.backgrounds.iterdir()) if asked.backgrounds else []))


def records_of(scenes, **options):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.bmp") for number in range(len(scenes))]
        for path, (pixels, _) in zip(paths, scenes, strict=True):
            cv2.imwrite(path, pixels)
        return [result.record for result in framehawk.run(paths, **options)]


def figures_of(scenes, records):
    shares, covered, changed = [], [], []
    for (pixels, places), record in zip(scenes, records, strict=True):
        is_covered = hidden(np.zeros(pixels.shape[:2], np.uint8), record.planned, "fill") > 0
        shares += [is_covered[place].mean() for place in places if len(place[0])]
        covered.append(is_covered.mean())
        changed.append(
            np.mean(cv2.absdiff(hidden(pixels, record.planned, "mosaic"), pixels).max(axis=2) > CHANGED)
        )
    counts = [f"{np.mean(np.array(shares) >= share):.1%} by {share:.0%} or more" for share in SHARES]
    return (
        f"Of {len(shares)}, hidden: {', '.join(counts)}. "
        f"Of a picture, covered: {np.mean(covered):.1%}, changed: {np.mean(changed):.1%}."
    )


def parser():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=["faces", *FRAMES])
    parser.add_argument("annotations")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--hide", required=True)
    parser.add_argument("--size", type=int, default=48, help="a plate's width, or a person's height")
    parser.add_argument("--backgrounds", type=Path, help="a folder of photos to paste onto, in place of grey")
    parser.add_argument("--half", choices=["all", "even", "odd"], default="all", help="of the photos, from 0")
    parser.add_argument("--offline", action="store_true")
    return parser


def main():
    asked = parser().parse_args()
    scenes = scenes_of(asked)
    print(figures_of(scenes, records_of(scenes, hide=asked.hide, offline=asked.offline)))


if __name__ == "__main__":
    main()
