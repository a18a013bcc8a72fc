"""`framehawk.export` and the `framehawk-model` command."""

import json
import subprocess
import sys
from copy import deepcopy

import cv2
import numpy as np
import onnx
import pytest
from pycocotools import mask as coco_mask

import framehawk
from footage import PEDESTRIANS, bgr_frame
from framehawk.cli.model import main
from framehawk.detectors.neural.files import locate
from framehawk.detectors.neural.maskrcnn.description import description_of
from framehawk.detectors.neural.maskrcnn.graphs import weights_of
from framehawk.errors import ModelError, OutputError
from framehawk.modeltools.agreement import compare, run_lengths
from framehawk.modeltools.sampling import planar
from framehawk.project.specs import NetworkSpec


@pytest.fixture
def command(capsys):
    def run(*words):
        status = main([str(word) for word in words])
        captured = capsys.readouterr()
        return status, captured.out + captured.err

    return run


@pytest.fixture
def photo(tmp_path, street):
    cv2.imwrite(str(tmp_path / "street.png"), street)
    return tmp_path / "street.png"


def agreement_with(module, found, image):
    from framehawk.modeltools.parity import torchvision_answer

    masks = run_lengths(found, image.shape[1::-1])
    return compare(*torchvision_answer(module, planar(image)), found, masks, module.roi_heads.score_thresh)


@pytest.mark.parametrize("crop", [np.s_[:], np.s_[50:481, 1:], np.s_[:, 200:533]])
def test_the_fast_path_equals_torchvision_with_trained_weights(detect, device, module, crop):
    image = bgr_frame(PEDESTRIANS, 20)[crop]
    found = detect(device, image, precision="fp32", confidence=module.roi_heads.score_thresh)
    both = agreement_with(module, found, image)
    assert found.confidence[0] > 0.9
    assert (len(both.box_iou), both.missed) == (len(found), 0)
    assert min(both.box_iou.min(), both.mask_iou.min()) >= 0.95


def test_a_live_module_exports_with_its_own_settings(module, photo, tmp_path):
    from torchvision.models.detection.anchor_utils import AnchorGenerator

    from framehawk.modeltools.parity import check_parity

    changed = deepcopy(module).train()
    changed.transform.min_size, changed.rpn.nms_thresh, changed.rpn.score_thresh = (300,), 0.6, 0.1
    path = tmp_path / "mine.onnx"
    both = framehawk.export(changed, path, labels=["background", "walker"], check=photo)
    assert both.mask_iou.min() > 0.99
    assert changed.training
    assert description_of(onnx.load(path), "").labels == ["walker"]
    with pytest.raises(OutputError, match="exists"):
        framehawk.export(changed, path)
    changed.rpn.anchor_generator = AnchorGenerator([[32], [64], [128], [256], [512]], [[0.5, 1, 2]] * 5)
    with pytest.raises(ModelError, match="does not agree"):
        check_parity(changed, path, photo)


@pytest.mark.parametrize("version", [1, 2])
def test_a_fine_tuned_checkpoint_exports(command, detect, device, street, tmp_path, version):
    torch = pytest.importorskip("torch")
    from torchvision.models import detection

    torch.manual_seed(version)
    options = {"num_classes": 4, "min_size": 96, "max_size": 128, "box_detections_per_img": 8}
    options |= {"rpn_post_nms_top_n_test": 30}
    if version == 1:
        backbone = detection.backbone_utils.resnet_fpn_backbone(backbone_name="resnet18", weights=None)
        model = detection.MaskRCNN(backbone, **options).eval()
    else:
        model = detection.maskrcnn_resnet50_fpn_v2(**options).eval()
        for name, weights in model.named_parameters():
            if name.endswith("bn3.weight"):  # or untrained activations grow without bound
                torch.nn.init.constant_(weights, 0.1)
    state = {f"module.{name}": value for name, value in model.state_dict().items()}
    torch.save({"model": state, "epoch": 3}, tmp_path / "tuned.pth")
    (tmp_path / "names.txt").write_text("nut\nbolt\nwasher\n")
    path = tmp_path / "tuned.onnx"
    sizes = "--min-size", 96, "--max-size", 128
    status, text = command(
        "export", tmp_path / "tuned.pth", "-o", path, "--labels", tmp_path / "names.txt", *sizes
    )
    assert (status, "--anchor-sizes 32,64,128,256,512" in text) == (0, True)
    found = detect(
        device, street, model=path, precision="fp32", confidence=0.05, proposals=30, max_detections=8
    )
    both = agreement_with(model, found, street)
    assert found.class_names == ("nut", "bolt", "washer")
    assert len(both.box_iou) == 8
    assert min(both.box_iou.min(), both.mask_iou.mean()) > 0.95


def test_a_backbone_without_a_pyramid_exports(detect, device, street, tmp_path):
    torch = pytest.importorskip("torch")
    from torchvision.models import detection
    from torchvision.ops import MultiScaleRoIAlign

    torch.manual_seed(0)
    backbone = torch.nn.Sequential(torch.nn.Conv2d(3, 12, 16, 16), torch.nn.ReLU6())
    backbone.out_channels = 12
    model = detection.MaskRCNN(
        backbone,
        3,
        min_size=160,
        rpn_anchor_generator=detection.anchor_utils.AnchorGenerator([[32, 64]], [[0.5, 2]]),
        box_roi_pool=MultiScaleRoIAlign(["0"], 5, 1),
        mask_roi_pool=MultiScaleRoIAlign(["0"], 6, 3),
        box_detections_per_img=6,
    ).eval()
    framehawk.export(model, tmp_path / "plain.onnx")
    options = {"precision": "fp32", "confidence": 0.05, "max_detections": 6}
    both = agreement_with(model, detect(device, street, model=tmp_path / "plain.onnx", **options), street)
    assert len(both.box_iou) == 6
    assert both.box_iou.min() > 0.99


def test_pickled_code_is_refused(command, tmp_path):
    torch = pytest.importorskip("torch")
    torch.save(torch.nn.Linear(1, 1), tmp_path / "whole.pt")
    status, text = command("export", tmp_path / "whole.pt", "-o", tmp_path / "out.onnx")
    assert (status, "pickled code is never run" in text) == (1, True)
    assert not (tmp_path / "out.onnx").exists()


def test_quantize_writes_symmetric_int8_that_agrees(command, detect, street, tmp_path):
    path = tmp_path / "int8.onnx"
    status, text = command("quantize", "person", PEDESTRIANS, "-o", path, "--frames", 2)
    assert status == 0
    assert "ms in int8" in text
    assert "objects in common" in text
    model = onnx.load(path)
    onnx.checker.check_model(model)
    weights = weights_of(model)
    zeros = [weights[node.input[2]] for node in model.graph.node if node.op_type == "DequantizeLinear"]
    assert {zero.dtype for zero in zeros} == {np.dtype(np.int8)}
    assert not any(zero.any() for zero in zeros)
    answers = detect("cpu", street, precision="fp32"), detect("cpu", street, model=path)
    both = compare(*(part for each in answers for part in (each, run_lengths(each, (768, 576)))), 0.7)
    assert len(both.mask_iou) >= 3
    assert both.mask_iou.mean() > 0.85


def test_quantize_refuses_what_it_cannot_do(command, photo, tmp_path):
    path = tmp_path / "int8.onnx"
    cv2.imwrite(str(tmp_path / "black.png"), np.zeros((40, 400, 3), np.uint8))
    assert "finds nothing" in command("quantize", "person", tmp_path / "black.png", "-o", path)[1]
    assert "already quantized" in command("quantize", locate(NetworkSpec(), int8=True), photo, "-o", path)[1]
    assert "is an input" in command("quantize", "person", photo, "-o", photo, "--force")[1]
    assert command("quantize", "person", photo)[0] == 2
    assert not path.exists()


def write_dataset(folder, found, unfound=0):
    masks = run_lengths(found, (768, 576))
    annotations = [
        {"id": index, "image_id": 7, "category_id": 5, "bbox": box, "segmentation": mask}
        for index, (box, mask) in enumerate(zip(found.xywh.tolist(), masks, strict=True))
    ]
    for each in annotations[:unfound]:
        each["segmentation"] = [[0, 570, 5, 570, 5, 575]]
    assert all(coco_mask.area(masks))
    dataset = {
        "images": [{"id": 7, "file_name": "street.png", "width": 768, "height": 576}],
        "categories": [{"id": 2, "name": "dog"}, {"id": 5, "name": "Person"}],
        "annotations": annotations,
    }
    (folder / "val.json").write_text(json.dumps(dataset))
    return folder / "val.json"


def test_evaluate_scores_boxes_and_masks_apart(command, detect, street, photo):
    annotations = write_dataset(photo.parent, detect("cpu", street)[:2], unfound=1)
    status, text = command("evaluate", "person", annotations, "--device", "cpu")
    scores = {line.split()[0]: float(line.split()[1]) for line in text.strip().splitlines()[2:4]}
    assert status == 0
    assert scores == pytest.approx({"box": 1, "mask": 0.25}, abs=0.01)
    annotations.write_text("[]")
    assert "not in COCO format" in command("evaluate", "person", annotations)[1]


def test_train_then_export_then_detect(command, detect, street, photo, module, tmp_path):
    from safetensors.torch import save_file

    save_file(module.backbone.body.state_dict(), tmp_path / "backbone.safetensors")
    annotations = write_dataset(tmp_path, detect("cpu", street))
    options = "--steps", 1, "--batch", 2, "--input-size", 128, "--backbone", tmp_path / "backbone.safetensors"
    assert command("train", annotations, "-o", tmp_path / "own.pt", "--device", "cpu", *options)[0] == 0
    assert command("export", tmp_path / "own.pt", "-o", tmp_path / "own.onnx", "--precision", "fp16")[0] == 0
    found = detect("cpu", street, model=tmp_path / "own.onnx", confidence=0)
    assert set(found.labels) == {"Person"}


def test_only_export_and_train_need_torch():
    script = """
import sys; sys.modules["torch"] = None
import framehawk.modeltools.evaluate, framehawk.modeltools.quantize
from framehawk.cli.model import main
sys.exit(main(["export", "a.pth", "-o", "a.onnx"]))
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (finished.returncode, "train extra" in finished.stderr) == (1, True)
