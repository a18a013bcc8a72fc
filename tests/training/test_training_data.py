"""Reading datasets as annotation tools write them, and refusing broken ones in plain words."""

import pytest

pytest.importorskip("torchvision", reason="training needs the train extra")

import cv2
import numpy as np
import torch
from PIL import Image
from pycocotools import mask as coco_mask

from framehawk.errors import SourceError
from framehawk.training import pool
from framehawk.training.dataset import IGNORED, read_dataset


def first_slot(annotations, instance_count=2):
    return pool.decode(read_dataset(annotations).photos[0], 128, instance_count)


def first_annotation(**changes):
    return lambda document: document["annotations"][0].update(changes)


@pytest.mark.parametrize(
    ("annotations", "images"),
    [
        ("train.json", "images"),
        ("annotations/instances_train2017.json", "train2017"),
        ("annotations/instances_default.json", "images/default"),
        ("train/_annotations.coco.json", "train"),
        ("labels.json", "data"),
    ],
)
def test_common_folder_layouts_are_found(shapes, tmp_path, annotations, images):
    root = tmp_path / "données"
    (root / images).parent.mkdir(parents=True)
    (shapes.parent / "images").rename(root / images)
    (root / annotations).parent.mkdir(exist_ok=True)
    (root / annotations).write_text(shapes.read_text(), encoding="utf-8-sig")
    dataset = read_dataset(root)
    assert dataset.labels == ["triangle", "square"]
    assert dataset.photos[1].path == root / images / "1.jpg"


def test_an_ambiguous_folder_is_refused(shapes):
    shapes.with_name("train-old.json").write_text("{}")
    with pytest.raises(SourceError, match="several annotation files"):
        read_dataset(shapes.parent)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.pop("categories"), "'categories' is missing"),
        (lambda d: d["images"].clear(), "lists no images"),
        (lambda d: d["images"][1].update(id=0), "same id"),
        (lambda d: d["images"][1].update(file_name="gone.png"), "gone.png, which does not exist"),
        (lambda d: d["images"][0].update(width=640), "is 128x96, but its annotations are for 640x96"),
        (lambda d: [each.pop("segmentation") for each in d["annotations"]], "needs masks"),
        (first_annotation(image_id=99), "image_id 99"),
        (first_annotation(category_id=99), "category_id 99"),
        (first_annotation(bbox=[1, 2, 3]), "bbox of annotation 1"),
        (first_annotation(bbox=[1, 2, float("nan"), 4]), "bbox of annotation 1"),
        (first_annotation(segmentation=[1, 2, 3, 4, 5, 6]), "polygons of annotation 1"),
        (first_annotation(segmentation={"size": [5, 5], "counts": [25]}), "does not fit"),
        (first_annotation(segmentation={"size": [96, 128], "counts": [9, 99999]}), "mask of .* is damaged"),
    ],
)
def test_a_broken_dataset_names_its_fault(edit, change, message):
    with pytest.raises(SourceError, match=message):
        first_slot(edit(change))


@pytest.mark.parametrize("content", [b"", b"[]", b"\xff\x00 not a file"])
@pytest.mark.parametrize("name", ["train.json", "images/0.png"])
def test_a_damaged_file_is_named(shapes, name, content):
    (shapes.parent / name).write_bytes(content)
    with pytest.raises(SourceError, match=name.split("/")[-1]):
        first_slot(shapes)


def test_polygons_and_both_run_length_forms_give_the_drawn_mask(shapes, edit):
    slot = first_slot(shapes)
    red = (slot.pixels[:96, :, 0] > 127).numpy().astype(np.uint8)
    left, top, right, bottom = slot.xyxy[0].int().tolist()
    expected = cv2.resize(red[top:bottom, left:right] * 255, (56, 56)) > 127
    edges = np.flatnonzero(np.diff(red.ravel("F"))) + 1
    plain = np.diff([0, *edges, red.size]).tolist()
    packed = coco_mask.encode(np.asfortranarray(red))["counts"].decode()
    slots = [
        first_slot(edit(first_annotation(segmentation={"size": [96, 128], "counts": counts})))
        for counts in (plain, packed)
    ]
    for each in (slot, *slots):
        assert ((each.masks[0].numpy() > 127) == expected).mean() > 0.93


@pytest.mark.parametrize(
    ("changes", "label"),
    [({"segmentation": []}, 1), ({"segmentation": [[1, 2]]}, 1), ({"iscrowd": 1}, IGNORED)],
)
def test_boxes_and_crowds_carry_no_mask(edit, changes, label):
    slot = first_slot(edit(first_annotation(**changes)))
    assert slot.labels.tolist() == [label, 2]
    assert slot.has_mask.tolist() == [False, True]


def test_instances_past_the_limit_are_ignored_and_not_background(shapes):
    boxes, slot = first_slot(shapes).xyxy, first_slot(shapes, instance_count=1)
    assert slot.labels.tolist() == [IGNORED]
    assert slot.xyxy[0].tolist() == [*boxes[:, :2].amin(0).tolist(), *boxes[:, 2:].amax(0).tolist()]


@pytest.mark.parametrize("annotated_upright", [True, False])
def test_a_turned_photo_is_read_as_it_was_annotated(shapes, annotated_upright):
    expected = first_slot(shapes).pixels
    path = shapes.parent / "images/0.png"
    with Image.open(path) as image:
        stored = image.rotate(90 * annotated_upright, expand=True)
    exif = Image.Exif()
    exif[0x0112] = 6  # turn clockwise to view
    stored.save(path, exif=exif)
    assert torch.equal(first_slot(shapes).pixels, expected)


def test_a_dataset_larger_than_memory_streams_through_the_pool(shapes, monkeypatch):
    monkeypatch.setattr(pool, "_CPU_BYTES", 120_000)
    photos = read_dataset(shapes).photos
    small = pool.Pool(photos, 128, torch.device("cpu"), seed=0)
    small.fill()
    seen = set()
    for _ in range(3):
        seen |= {pixels.numpy().tobytes() for pixels in small.slots.pixels}
        small.refresh(2)
    small.close()
    assert len(small.slots.pixels) == 2
    assert len(seen) == len(photos)
