"""Damaged and odd files end in the right boxes or in a message, never in a crash or a wrong answer."""

import json
import random
from contextlib import suppress

import numpy as np
import onnx
import pytest
from onnx import helper, parser

import framehawk
from footage import FACES, bgr_frame
from framehawk.detectors.neural.onestage.letterbox import letterbox
from framehawk.detectors.neural.onestage.network import examined
from framehawk.errors import ModelError
from real_models import real_model

IMAGE = np.full((60, 80, 3), (40, 120, 200), np.uint8)
CONFIG = {"model_type": "detr", "id2label": {"0": "rot", "1": "grün", "2": "blau"}}
PREPROCESSING = {
    "size": {"shortest_edge": 64, "longest_edge": 128},
    "do_normalize": True,
    "image_mean": [0.1, 0.4, 0.6],
    "image_std": [0.2, 0.3, 0.4],
}
ODD_VALUES = [None, True, -1, 0, 0.5, 10**9, float("nan"), "", "800", [], [1, 2], [[1]], {}, {"height": 0}]


def parsed(text):
    return parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> {text}')


def write_hub_model(folder, config=CONFIG, preprocessing=PREPROCESSING, encoding="utf-8"):
    """One query, whose logits are the mean of each channel that the network sees, then 0 for "nothing"."""
    model = parsed("""
        tiny (float[B, 3, H, W] pixel_values) => (float[B, 1, 4] logits, float[B, 1, 4] pred_boxes)
        <int64[3] rows = {0, 1, 3}, int64[6] pads = {0, 0, 0, 0, 0, 1}, float zero = {0},
         float[4] box = {0.5, 0.5, 0.5, 0.25}> {
            means = GlobalAveragePool(pixel_values)
            row = Reshape(means, rows)
            logits = Pad(row, pads)
            zeros = Mul(logits, zero)
            pred_boxes = Add(zeros, box)
        }""")
    onnx.save(model, folder / "model.onnx")
    for name, content in (("config.json", config), ("preprocessor_config.json", preprocessing)):
        (folder / name).write_text(json.dumps(content, ensure_ascii=False), encoding)
    return folder / "model.onnx"


def detect(path, image=IMAGE, **options):
    return framehawk.Detector(model=str(path), precision="fp32", device="cpu", **options)(image)


def assert_sane(found, image):
    assert ((found.xyxy >= 0) & (found.xyxy <= image.shape[1::-1] * 2)).all()
    assert ((found.confidence >= 0) & (found.confidence <= 1)).all()
    assert len(found.labels) == len(found)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_hub_model_sees_what_its_configuration_says(tmp_path, encoding):
    found = detect(write_hub_model(tmp_path, encoding=encoding))
    logits = (IMAGE[0, 0, ::-1] / 255 - PREPROCESSING["image_mean"]) / PREPROCESSING["image_std"]
    assert found.labels == ["rot"]
    assert found.confidence[0] == pytest.approx(np.exp(logits[0]) / (np.exp(logits).sum() + 1), abs=1e-4)
    assert found.xyxy[0] == pytest.approx([20, 22.5, 60, 37.5], abs=0.01)


def test_the_names_show_whether_an_unknown_kind_has_a_class_for_nothing(tmp_path):
    found = detect(write_hub_model(tmp_path, {**CONFIG, "model_type": "new"}))
    assert (found.class_names, found.labels) == (("rot", "grün", "blau"), ["rot"])
    with pytest.raises(ModelError, match="unknown model_type"):
        detect(write_hub_model(tmp_path, {"model_type": "new"}))


@pytest.mark.parametrize(
    ("image_wh", "input_hw"),
    [((640, 480), (800, 1066)), ((427, 640), (1199, 800)), ((1920, 1080), (750, 1333))],
)
def test_an_image_gets_the_size_that_transformers_gives_it(tmp_path, image_wh, input_hw):
    path = write_hub_model(tmp_path, preprocessing={"size": {"shortest_edge": 800, "longest_edge": 1333}})
    *_, contract = examined(onnx.load(path), path)
    assert letterbox(contract, image_wh, None).input_hw == input_hw


@pytest.mark.parametrize(
    "key", [*CONFIG, *PREPROCESSING, "do_rescale", "rescale_factor", "shortest_edge", "longest_edge"]
)
def test_an_odd_value_in_a_configuration_never_crashes(tmp_path, key):
    for value in ODD_VALUES:
        config, preprocessing = dict(CONFIG), {**PREPROCESSING, "size": dict(PREPROCESSING["size"])}
        (config if key in CONFIG else preprocessing["size"] if "edge" in key else preprocessing)[key] = value
        with suppress(ModelError):
            assert_sane(detect(write_hub_model(tmp_path, config, preprocessing)), IMAGE)


@pytest.mark.parametrize("name", ["config.json", "preprocessor_config.json"])
@pytest.mark.parametrize("content", [None, b"", b"[]", b'{"size": ', b"<html>", b"\xff\x00\x81"])
def test_a_missing_or_broken_configuration_is_named(tmp_path, name, content):
    path = write_hub_model(tmp_path)
    (tmp_path / name).unlink() if content is None else (tmp_path / name).write_bytes(content)
    with pytest.raises(ModelError, match=name):
        detect(path)


@pytest.mark.parametrize("text", ["a b\r\nß\r\nc\r\n", "\ufeffa b\nß\nc", " a b \n\nß\t\nc\n\n", "a b\rß\rc"])
def test_labels_are_read_as_editors_save_them(tmp_path, text):
    (labels := tmp_path / "labels.txt").write_bytes(text.encode())
    assert detect(write_hub_model(tmp_path), labels=str(labels)).class_names == ("a b", "ß", "c")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("data.yaml", "train: images\nnc: 3\nnames: [a b, no, 007]\n"),  # as many lines as classes
        ("data.yml", "names:\n  2: 007\n  0: a b\n  1: no\n"),
        ("names.json", '["a b", "no", "007"]'),
        ("labels.json", '{"id2label": {"0": "a b", "1": "no", "2": "007"}}'),
    ],
)
def test_labels_may_come_from_a_data_set(tmp_path, name, text):
    (labels := tmp_path / name).write_text(text)
    assert detect(write_hub_model(tmp_path), labels=str(labels)).class_names == ("a b", "no", "007")


@pytest.mark.parametrize(
    "text", ["", "a: 1\nb: 2\nc: 3", "names: {1: a, 2: b, 3: c}", "[a, b, [c]]", "[a, b"]
)
def test_a_data_set_without_names_is_refused(tmp_path, text):
    (labels := tmp_path / "data.yaml").write_text(text)
    with pytest.raises(ModelError, match="no list of class names"):
        detect(write_hub_model(tmp_path), labels=str(labels))


@pytest.mark.parametrize("content", [b"", b"a\nb\n", b"a\nb\nc\nd\n", b"a\nb\n\xe9\n"])
def test_labels_that_do_not_fit_are_refused(tmp_path, content):
    (labels := tmp_path / "labels.txt").write_bytes(content)
    with pytest.raises(ModelError, match=r"labels\.txt"):
        detect(write_hub_model(tmp_path), labels=str(labels))


@pytest.mark.parametrize("shape", [(1, 84, 8400), (1, 8400, 85), (1, 25200, 85), (1, 300, 6), (1, 1000)])
def test_a_detectors_shape_does_not_make_a_detector(tmp_path, shape):
    sides = ", ".join(map(str, shape))
    model = parsed(f"""
        unknown (float[1, 3, 640, 640] images) => (float[{sides}] output0)
        <int64[{len(shape)}] shape = {{{sides}}}> {{
            mean = ReduceMean<keepdims = 0>(images)
            square = Mul(mean, mean)
            output0 = Expand(square, shape)
        }}""")
    onnx.save(model, path := tmp_path / "best.onnx")
    with pytest.raises(ModelError, match="classifier" if len(shape) == 2 else "not a known detector"):
        detect(path)


def test_names_in_a_file_are_not_run(tmp_path):
    model, mark = onnx.load(real_model("yolov8n_plates.onnx")), tmp_path / "mark"
    helper.set_model_props(model, {"names": f"{{0: open({str(mark)!r}, 'w').name}}", "imgsz": "[0, -1]"})
    onnx.save(model, path := tmp_path / "best.onnx")
    assert framehawk.Detector(model=str(path), device="cpu").class_names == ("class 0",)
    assert not mark.exists()


def damaged(content, chance):
    """Cut short, with other bytes, or as a valid file whose graph is wrong."""
    model = onnx.load_from_string(content)
    nodes, weight = model.graph.node, chance.choice(model.graph.initializer)
    match chance.randrange(7):
        case 0:
            return content[: chance.randrange(len(content))]
        case 1:
            place = chance.randrange(len(content))
            return content[:place] + chance.randbytes(64) + content[place + 64 :]
        case 2:
            del nodes[chance.randrange(len(nodes))]
        case 3:
            chance.choice(nodes).op_type = chance.choice(["Relu", "Conv", "Concat", "Unheard"])
        case 4:
            chance.choice(nodes).input[0] = chance.choice(nodes).output[0]
        case 5:
            weight.raw_data = weight.raw_data[:-4]
        case 6:
            weight.raw_data = b"\xff" * len(weight.raw_data)  # not a number
    return model.SerializeToString()


@pytest.mark.parametrize("seed", range(20))
def test_a_damaged_file_never_crashes(tmp_path, seed):
    content = real_model("face_detection_yunet_2023mar.onnx").read_bytes()
    (path := tmp_path / "best.onnx").write_bytes(damaged(content, random.Random(seed)))
    image = bgr_frame(FACES)[:160, :160]
    with suppress(ModelError):
        assert_sane(detect(path, image), image)
