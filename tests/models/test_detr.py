"""The built graph against a small DETR made of torchvision's and PyTorch's own layers."""

import json
import math
import shutil
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from safetensors.numpy import save

from framehawk.cli.model import main as model_main
from framehawk.detectors.neural.detr.graph import BACKBONE, HEADS, QUERIES, detr_model
from framehawk.detectors.neural.files import is_here, locate
from framehawk.project.specs import NetworkSpec

torch = pytest.importorskip("torch")
resnet = pytest.importorskip("torchvision.models.resnet")
nn = torch.nn

WIDTH, DEPTH = 32, 2


def stage(inputs, planes, stride):
    shortcut = nn.Sequential(nn.Conv2d(inputs, planes * 4, 1, stride, bias=False), nn.BatchNorm2d(planes * 4))
    return nn.Sequential(
        resnet.Bottleneck(inputs, planes, stride, shortcut), resnet.Bottleneck(planes * 4, planes)
    )


class Reference(nn.Module):
    def __init__(self):
        super().__init__()
        self.backbone = nn.ModuleDict(
            {
                "conv1": nn.Conv2d(3, 8, 7, 2, 3, bias=False),
                "bn1": nn.BatchNorm2d(8),
                "relu": nn.ReLU(),
                "maxpool": nn.MaxPool2d(3, 2, 1),
                "layer1": stage(8, 4, 1),
                "layer2": stage(16, 8, 2),
            }
        )
        self.projection = nn.Conv2d(32, WIDTH, 1)
        self.transformer = nn.Transformer(WIDTH, HEADS, DEPTH, DEPTH, 48, batch_first=True)
        self.queries = nn.Parameter(torch.randn(5, WIDTH))
        self.classes = nn.Linear(WIDTH, 4)
        self.boxes = nn.ModuleList([nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, 4)])
        for value in self.state_dict().values():  # norms and biases start out as no change
            if value.ndim == 1:
                value += torch.rand_like(value) * 0.4 - 0.2

    def forward(self, pixels):
        features = self.projection(nn.Sequential(*self.backbone.values())(pixels))
        rows, columns = features.shape[2:]
        places = torch.tensor(
            [waves((y + 1) / rows) + waves((x + 1) / columns) for y in range(rows) for x in range(columns)]
        )
        memory = features.flatten(2).transpose(1, 2)
        for layer in self.transformer.encoder.layers:
            memory = layer.norm1(memory + layer.self_attn(memory + places, memory + places, memory)[0])
            memory = layer.norm2(memory + layer.linear2(layer.linear1(memory).relu()))
        objects, queries = torch.zeros(len(pixels), 5, WIDTH), self.queries
        for layer in self.transformer.decoder.layers:
            objects = layer.norm1(objects + layer.self_attn(objects + queries, objects + queries, objects)[0])
            objects = layer.norm2(
                objects + layer.multihead_attn(objects + queries, memory + places, memory)[0]
            )
            objects = layer.norm3(objects + layer.linear2(layer.linear1(objects).relu()))
        objects = self.transformer.decoder.norm(objects)
        first, second, last = self.boxes
        return self.classes(objects), last(second(first(objects).relu()).relu()).sigmoid()

    def published(self):
        """The weights under the names of the makers' file."""
        weights = {QUERIES: self.queries}
        modules = {
            BACKBONE: self.backbone,
            "model.input_projection": self.projection,
            "model.decoder.layernorm": self.transformer.decoder.norm,
            "class_labels_classifier": self.classes,
            "bbox_predictor.layers": self.boxes,
        }
        for side in ("encoder", "decoder"):
            for number, layer in enumerate(getattr(self.transformer, side).layers):
                start = f"model.{side}.layers.{number}."
                attentions, last = {"self_attn": (layer.self_attn, layer.norm1)}, layer.norm2
                if side == "decoder":
                    attentions["encoder_attn"], last = (layer.multihead_attn, layer.norm2), layer.norm3
                modules |= {start + "fc1": layer.linear1, start + "fc2": layer.linear2}
                modules[start + "final_layer_norm"] = last
                for name, (attention, norm) in attentions.items():
                    modules |= {
                        f"{start}{name}.out_proj": attention.out_proj,
                        f"{start}{name}_layer_norm": norm,
                    }
                    for part in ("weight", "bias"):
                        for role, third in zip(
                            "qkv", getattr(attention, f"in_proj_{part}").chunk(3), strict=True
                        ):
                            weights[f"{start}{name}.{role}_proj.{part}"] = third
        for name, module in modules.items():
            weights |= module.state_dict(prefix=name + ".")
        return {name: value.detach().numpy() for name, value in weights.items()}


def waves(share):
    angles = [share * 2 * math.pi / 10_000 ** (2 * pair / (WIDTH / 2)) for pair in range(WIDTH // 4)]
    return [wave(angle) for angle in angles for wave in (math.sin, math.cos)]


@pytest.fixture(scope="module")
def reference():
    torch.manual_seed(0)
    return Reference().eval()


@pytest.mark.parametrize("shape", [(1, 3, 64, 64), (3, 3, 45, 83)])
def test_the_graph_computes_what_pytorch_does(reference, shape):
    model = detr_model(reference.published())
    onnx.checker.check_model(model, full_check=True)
    session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    pixels = torch.randn(shape) * 3
    found = session.run(["logits", "pred_boxes"], {"pixel_values": pixels.numpy()})
    for ours, theirs in zip(found, reference(pixels), strict=True):
        np.testing.assert_allclose(ours, theirs.detach(), atol=1e-5)


def test_it_is_built_once_from_a_fetched_folder(reference, server, publish):
    publish("detr", save(reference.published()))
    assert model_main(["fetch", "detr", "-o", "usb"]) == 0
    server.stop()
    shutil.rmtree("hub")
    path = locate(NetworkSpec(model="detr", models_dir="usb", offline=True))
    labels = json.loads(path.with_name("config.json").read_text())["id2label"]
    assert (len(labels), labels["1"], labels["3"], labels["90"]) == (91, "person", "car", "toothbrush")
    assert json.loads(path.with_name("preprocessor_config.json").read_text())["size"]["shortest_edge"] == 800
    built = path.stat().st_mtime_ns
    shutil.rmtree(Path("usb"))
    assert is_here(NetworkSpec(model="detr"))
    assert locate(NetworkSpec(model="detr")).stat().st_mtime_ns == built
