"""`framehawk-model evaluate` and `quantize`, on networks other than Mask R-CNN."""

import json

import onnx
import pytest

import framehawk
from footage import PEDESTRIANS, bgr_frame
from framehawk.cli.model import main
from real_models import real_model


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        status = main(list(map(str, words)))
        return status, "".join(capsys.readouterr())

    return run


def scores_in(text):
    return {
        line.split()[0]: float(line.split()[1]) for line in text.splitlines() if line[:4] in ("box ", "mask")
    }


def test_an_int8_copy_keeps_its_defaults_and_finds_the_same(command):
    real_model("yolox_nano.onnx")
    status, text = command("quantize", "yolox-nano", PEDESTRIANS, "-o", "a.onnx", "--frames", 2)
    assert (status, "objects in common" in text) == (0, True)
    graph = onnx.load("a.onnx").graph
    makers = {name: node.op_type for node in graph.node for name in node.output}
    assert (
        sum(makers.get(node.input[1]) == "DequantizeLinear" for node in graph.node if node.op_type == "Conv")
        > 50
    )
    assert all(makers[node.input[0]] == "Conv" for node in graph.node if node.op_type == "Sigmoid")
    original, copy = (
        framehawk.Detector(model=model, device="cpu")(bgr_frame(PEDESTRIANS))
        for model in ("yolox-nano", "a.onnx")
    )
    assert copy.class_names == original.class_names
    sure = original.xyxy[original.confidence > 0.6]
    assert len(sure) >= 3
    assert abs(sure[:, None] - copy.xyxy).max(axis=2).min(axis=1).max() < 8
    assert "already quantized" in command("quantize", "a.onnx", PEDESTRIANS, "-o", "b.onnx")[1]


def test_a_model_scores_fully_on_its_own_labels(command, tmp_path):
    model = real_model("yolox_nano.onnx")
    outputs = ["set/data.yaml", "set/coco.json", "set/{frame}.png"]
    options = {"model": model, "device": "cpu", "overlay": False, "confidence": 0.6}
    list(framehawk.run(PEDESTRIANS, every=10, frames=2, output=outputs, **options))
    for truth in outputs[:2]:
        status, text = command("evaluate", model, truth, "--device", "cpu", "--nms-threshold", 0.45)
        assert (status, list(scores_in(text))) == (0, ["box"])
        assert scores_in(text)["box"] > 0.9
    assert scores_in(command("evaluate", model, outputs[1], "--confidence", 1)[1]) == {"box": 0}
    (tmp_path / "set/labels/val/pedestrians_000010.txt").write_text("99 0.5 0.5 0.1 0.1")
    assert "pedestrians_000010.txt" in command("evaluate", model, outputs[0])[1]
    document = json.loads((path := tmp_path / outputs[1]).read_text())
    document["categories"] = [each | {"name": f"thing {each['id']}"} for each in document["categories"]]
    path.write_text(json.dumps(document))
    assert "--labels" in command("evaluate", model, path)[1]


def test_polygons_of_a_data_set_are_the_masks(command):
    list(framehawk.run(PEDESTRIANS, model="person", device="cpu", every=10, frames=2, output="set/data.yaml"))
    scores = scores_in(command("evaluate", "person", "set/data.yaml", "--device", "cpu")[1])
    assert scores["mask"] > 0.7
