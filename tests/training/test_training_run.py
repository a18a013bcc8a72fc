"""Whole runs of `train`, and the checkpoints that they leave."""

import pytest

pytest.importorskip("torchvision", reason="training needs the train extra")

import cv2
import torch
from safetensors.torch import save_file
from torchvision.models import resnet18
from torchvision.models.detection import MaskRCNN
from torchvision.ops import box_iou

from framehawk.errors import ModelError, OutputError, UsageError
from framehawk.training import augment, losses, proposals
from framehawk.training import train as training
from framehawk.training.checkpoint import is_own_checkpoint, load_model, read_checkpoint
from framehawk.training.dataset import read_dataset

pytestmark = pytest.mark.usefixtures("torch")


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    path = tmp_path_factory.mktemp("backbone") / "resnet18.safetensors"
    torch.manual_seed(0)
    save_file(resnet18().state_dict(), path)
    return path


@pytest.fixture
def output(tmp_path):
    return tmp_path / "shapes.pt"


@pytest.fixture
def train(shapes, output, backbone):
    options = {"dataset": shapes.parent, "output": output, "backbone": backbone, "device": "cpu"}
    return lambda **more: training.train(**{**options, "input_size": 128, "batch_size": 1, **more})


def finds_shapes(path, shapes):
    """How many of six objects torchvision's own eval path finds, with the right label, box and mask."""
    model, labels = load_model(path)
    assert isinstance(model, MaskRCNN)
    assert labels == ["triangle", "square"]
    model.roi_heads.detections_per_img = 10
    found = 0
    for photo in read_dataset(shapes).photos[:3]:
        image = torch.from_numpy(cv2.imread(str(photo.path), cv2.IMREAD_COLOR_RGB)).permute(2, 0, 1) / 255
        with torch.inference_mode():
            (result,) = model([image])
        for instance in photo.instances:
            for best in (result["labels"] == instance.label).nonzero()[:1, 0]:
                mask, drawn = result["masks"][best, 0] > 0.5, image[instance.label - 1] > 0.5
                box_fit = box_iou(result["boxes"][best, None], torch.tensor([instance.xyxy])).item()
                found += box_fit > 0.5 and (mask & drawn).sum().item() > (mask | drawn).sum().item() / 2
    return found


def test_training_learns_the_shapes(train, output, shapes, monkeypatch):
    # Few regions and whole photos, so that a few cheap steps are enough.
    monkeypatch.setattr(proposals, "_PROPOSALS", 16)
    monkeypatch.setattr(losses, "_JITTERED_PER_SCENE", 8)
    monkeypatch.setattr(losses, "_MASKS_PER_SCENE", 2)
    monkeypatch.setattr(augment, "_SINGLE_PHOTO_SHARE", 1)
    monkeypatch.setattr(augment, "_SINGLE_PHOTO_ZOOM", (0.9, 1))
    result = train(steps=50, batch_size=2)
    assert (result.step, result.fraction, result.device) == (50, 1, "cpu")
    assert finds_shapes(output, shapes) >= 3  # so short a run varies from one CPU to another


@pytest.mark.gpu
def test_training_on_the_gpu_learns_the_shapes(train, output, shapes):
    if not torch.cuda.is_available():
        pytest.skip("PyTorch has no CUDA")
    assert train(steps=300, batch_size=8, device="gpu").device == "gpu"
    assert finds_shapes(output, shapes) == 6


def test_an_interrupted_run_is_saved_and_resumes_its_schedule(train, output, edit, monkeypatch):
    def interrupt(report):
        if report.step == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(training, "_REPORT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train(steps=4, progress=interrupt)
    halfway = read_checkpoint(output)
    assert (halfway.step, halfway.fraction) == (2, 0.5)

    reports = []
    train(steps=4, resume=True, backbone=None, progress=reports.append)
    assert [(report.step, report.fraction) for report in reports] == [(3, 0.75), (4, 1)]
    before, after = (
        each.backbone.body.layer2[0].conv1.weight for each in (halfway.model, load_model(output)[0])
    )
    assert 0 < (after - before).abs().max() < 0.01
    assert output.stat().st_size < 16 << 20

    edit(lambda document: document["categories"][0].update(name="tile"))
    with pytest.raises(UsageError, match="trained for triangle, square"):
        train(resume=True)


@pytest.mark.parametrize(("steps", "fraction"), [(None, 1), (100, 0.02)])
def test_the_time_budget_ends_the_run(train, monkeypatch, steps, fraction):
    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

    def half_a_minute_passes(_pool, _count):
        clock.now += 30

    clock = Clock()
    monkeypatch.setattr(training, "time", clock)
    monkeypatch.setattr(training.Pool, "refresh", half_a_minute_passes)
    result = train(minutes=1, steps=steps)
    assert (result.step, result.fraction, result.seconds) == (2, fraction, 60)


def test_an_input_is_never_replaced(train, shapes, backbone):
    for path in (shapes, backbone):
        with pytest.raises(OutputError, match="is an input"):
            train(output=path, overwrite=True)


def test_an_existing_file_is_kept(train, output):
    output.write_text("precious")
    with pytest.raises(OutputError, match="exists"):
        train()
    with pytest.raises(ModelError, match="not a PyTorch checkpoint"):
        train(resume=True)
    assert output.read_text() == "precious"


@pytest.mark.parametrize(
    "options",
    [{"minutes": 0}, {"minutes": float("nan")}, {"steps": -1}, {"input_size": 9}, {"device": "tpu"}],
)
def test_bad_options_are_refused(train, options):
    with pytest.raises(UsageError):
        train(**options)


def test_a_wrong_backbone_is_refused(train, shapes):
    with pytest.raises(ModelError, match="ResNet-18"):
        train(backbone=shapes)


@pytest.mark.parametrize(
    ("state", "own", "message"),
    [
        ({"conv.weight": torch.zeros(1)}, False, "not written by"),
        ({"format": "framehawk-checkpoint", "version": 2}, True, "Upgrade"),
        ({"format": "framehawk-checkpoint", "version": 1}, True, "damaged"),
    ],
)
def test_other_checkpoints_are_refused(output, state, own, message):
    torch.save(state, output)
    assert is_own_checkpoint(state) == own
    with pytest.raises(ModelError, match=message):
        load_model(output)
    output.write_bytes(output.read_bytes()[:-100])
    with pytest.raises(ModelError, match=output.name):
        load_model(output)
