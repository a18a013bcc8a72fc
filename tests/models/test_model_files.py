import os
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from framehawk import Project
from framehawk.cli.model import main as model_main
from framehawk.detectors.neural.files import is_here, locate, read_model
from framehawk.errors import ModelError, ModelUnavailableError
from framehawk.jobs.job import model_digests
from framehawk.project.specs import NetworkSpec

WEIGHTS = np.arange(6, dtype=np.float32)
DATA = b"junk" + WEIGHTS.tobytes()


def model(location=None, length=WEIGHTS.nbytes):
    """Its one tensor is in an attribute, where a reader that only walks the initializers would miss it."""
    tensor = numpy_helper.from_array(WEIGHTS, "weights")
    if location:
        tensor.ClearField("raw_data")
        tensor.data_location = onnx.TensorProto.EXTERNAL
        for key, value in {"location": location, "offset": 4, "length": length}.items():
            tensor.external_data.add(key=key, value=str(value))
    graph = helper.make_graph([helper.make_node("Constant", [], ["y"], value=tensor)], "g", [], [])
    return helper.make_model(graph).SerializeToString()


def weights_of(path):
    return numpy_helper.to_array(read_model(path).graph.node[0].attribute[0].t).tolist()


def repository(server, files):
    server.files |= {f"owner/name/{name}": content for name, content in files.items()}


@pytest.mark.parametrize(
    ("names", "choice", "expected"),
    [
        (["model.onnx", "onnx/model.onnx", "onnx/model_q4.onnx"], "", "onnx/model.onnx"),
        (["model.onnx", "other.onnx"], "", "model.onnx"),
        (["weights/best.onnx", "best.pt"], "", "weights/best.onnx"),
        (["onnx/model.onnx", "onnx/model_q4.onnx"], "/onnx/model_q4.onnx", "onnx/model_q4.onnx"),
    ],
)
def test_a_repository_gives_its_model_with_its_configuration(server, names, choice, expected):
    repository(server, {name: model() for name in names} | {"config.json": b"{}"})
    spec = NetworkSpec(model="hf:owner/name" + choice)
    with pytest.raises(ModelUnavailableError, match="--offline"):
        locate(spec.changed(offline=True))
    assert not is_here(spec)
    assert not server.requests
    path = locate(spec)
    assert path.as_posix().endswith("0/" + expected)
    assert (path.parents[expected.count("/")] / "config.json").read_text() == "{}"
    assert len(server.downloads) <= 2
    server.requests.clear()
    assert is_here(spec)
    assert locate(spec) == locate(spec.changed(offline=True)) == path
    assert not server.requests


def test_a_chosen_file_does_not_become_the_repositorys_model(server):
    repository(server, {"onnx/model.onnx": model(), "onnx/model_q4.onnx": model()})
    locate(NetworkSpec(model="hf:owner/name/onnx/model_q4.onnx"))
    assert locate(NetworkSpec(model="hf:owner/name")).name == "model.onnx"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("owner/name", "several ONNX files.*a.onnx, b.onnx"),
        ("owner/name/c.onnx", "has no c.onnx.*a.onnx, b.onnx"),
        ("owner/torch", "has no ONNX file.*optimum-cli export onnx --model owner/torch"),
        ("facebook/detr-resnet-50", "has no ONNX file. Use --model detr"),
        ("owner/absent", "status 404. Check the name"),
        ("owner", "neither"),
        ("owner/name/../../a.onnx", "neither"),
        ("owner/name/best.pt", "yolo export model=best.pt format=onnx"),
    ],
)
def test_a_repository_without_a_clear_model_is_explained(server, name, message):
    repository(server, {"a.onnx": b"", "b.onnx": b""})
    server.files |= {"owner/torch/best.pt": b"", "facebook/detr-resnet-50/model.safetensors": b""}
    with pytest.raises(ModelError, match=message):
        locate(NetworkSpec(model="hf:" + name))
    assert not server.downloads


def test_external_weights_work_in_the_hubs_cache_and_in_a_fetched_folder(server):
    files = {"onnx/model.onnx": model("model.onnx_data"), "preprocessor_config.json": b"{}"}
    repository(server, files)
    spec = NetworkSpec(model="hf:owner/name")
    with pytest.raises(ModelUnavailableError):
        locate(spec)
    assert not is_here(spec)
    repository(server, {"onnx/model.onnx_data": DATA})
    assert weights_of(locate(spec)) == WEIGHTS.tolist()
    digests = model_digests(Project.of(model=spec.model))

    assert model_main(["fetch", spec.model, "-o", "usb"]) == 0
    shutil.rmtree("hub")
    server.stop()
    copy = Project.of(model=spec.model, models_dir="usb")
    assert weights_of(locate(copy.specs[0])) == WEIGHTS.tolist()
    assert model_digests(copy) == digests
    Path("usb/owner/name/preprocessor_config.json").write_text('{"size": 1}')
    assert model_digests(copy) != digests


@pytest.mark.parametrize("location", ["../private", "ABSOLUTE", "link", "..\\private"])
def test_external_weights_stay_inside_the_models_folder(location, tmp_path):
    (private := tmp_path / "private").write_bytes(DATA)
    (folder := tmp_path / "model").mkdir()
    if location == "link":
        if os.name == "nt":
            pytest.skip("links need a privilege")
        (folder / "link").symlink_to(private)
    (folder / "a.onnx").write_bytes(model(location.replace("ABSOLUTE", str(private))))
    with pytest.raises(ModelError, match="outside its folder"):
        read_model(folder / "a.onnx")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("best.pt", b"PK\x03\x04", r"yolo export model=best.pt format=onnx\n.*framehawk-model export"),
        ("best.onnx", b"PK\x03\x04", "ZIP archive"),
        ("best.engine", b"", "TensorRT engine"),
        ("best.tflite", b"", "TensorFlow Lite"),
        ("model.safetensors", b"", "without a graph"),
        ("best.onnx", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("best.onnx", b"\n\n<!DOCTYPE html>", "web page"),
        ("best.onnx", b"", "not an ONNX model"),
        ("best.onnx", model("absent.data"), "keeps its weights in absent.data"),
        ("best.onnx", model("best.onnx", length=10**6), "damaged"),
        ("yolox_nano", None, "Did you mean yolox-nano"),
        (".", None, "is a folder"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_named_for_what_they_are(name, content, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if content is not None:
        Path(name).write_bytes(content)
    with pytest.raises(ModelError, match=message):
        read_model(locate(NetworkSpec(model=name)))
