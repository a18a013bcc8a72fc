"""Models whose values do not fit fp16: the bundled one with two layers rescaled, which fp32 does not feel."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

from framehawk.detectors.neural.files import locate
from framehawk.detectors.neural.maskrcnn import graphs, kernels_for
from framehawk.detectors.neural.maskrcnn.description import STAGES, description_of, file_content
from framehawk.devices import open_device
from framehawk.errors import ModelError
from framehawk.project.specs import NetworkSpec

SMALL = {"input_size": 256, "confidence": 0.5}


def rewritten(path, change, input_gain=1):
    """`change(weights, layers)` gets each graph's convolutions and matrix products, in order."""
    model = onnx.load(locate(NetworkSpec()))
    description = description_of(model, "person")
    description = replace(description, std=[std / input_gain for std in description.std])
    model = graphs.in_precision(model, np.float32)
    weights = graphs.weights_of(model)
    nodes = {stage: graphs.stage_of(model, description.outputs(stage)).graph.node for stage in STAGES}
    layers = {stage: [node for node in nodes[stage] if node.op_type in ("Conv", "Gemm")] for stage in STAGES}
    change(weights, layers)
    path.write_bytes(file_content(graphs.rebuilt(model, model.graph.node, weights), description))
    return path


def rescaled(path, stage, peak):
    """One layer's weights grow until the largest is `peak`, and the next layer's shrink as much."""

    def change(weights, layers):
        first, second = layers[stage][1:3] if stage == "image" else layers[stage][:2]
        gain = np.float32(peak / max(np.abs(weights[name]).max() for name in first.input[1:]))
        weights |= {name: weights[name] * gain for name in first.input[1:]}
        weights[second.input[1]] = weights[second.input[1]] / gain

    return rewritten(path, change)


def assert_runs_in_fp32(detect, device, image, model, caplog):
    expected = detect("cpu", image, precision="fp32", **SMALL)
    assert len(expected) >= 2
    for _ in range(3):  # on the GPU: plain, captured, replayed
        found = detect(device, image, model=model, precision="fp16", **SMALL)
        np.testing.assert_allclose(found.xyxy, expected.xyxy, atol=0.5)
        np.testing.assert_allclose(found.box_masks, expected.box_masks, atol=0.1)
    assert caplog.text.count("overflows fp16") == 1


@pytest.mark.parametrize("stage", STAGES)
def test_weights_beyond_fp16_run_in_fp32(detect, street, device, tmp_path, caplog, stage):
    assert_runs_in_fp32(detect, device, street, rescaled(tmp_path / "big.onnx", stage, 1e7), caplog)


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.gpu
def test_activations_beyond_fp16_run_in_fp32(detect, street, tmp_path, caplog, stage):
    """ONNX Runtime's CPU provider keeps activations in fp32."""
    assert_runs_in_fp32(detect, "gpu", street, rescaled(tmp_path / "big.onnx", stage, 65_000), caplog)


def test_an_overflow_on_a_later_frame_is_noticed(detect, street, device, tmp_path, caplog):
    """This model's input is so large that only a frame near the mean colour fits fp16."""
    gain = 2**16

    def change(weights, layers):
        name = layers["image"][0].input[1]
        weights[name] = weights[name] / gain

    path = rewritten(tmp_path / "late.onnx", change, input_gain=gain)
    for _ in range(3):
        detect(device, np.full_like(street, 116), model=path, precision="fp16", **SMALL)
    assert "overflows" not in caplog.text
    assert_runs_in_fp32(detect, device, street, path, caplog)


def test_a_sound_model_stays_in_fp16(detect, street, device, caplog):
    for image in (street, np.full_like(street, 255), np.zeros_like(street)):
        detect(device, image, precision="fp16", **SMALL)
    assert "overflows" not in caplog.text


def test_weights_that_are_not_numbers_are_an_error(detect, street, device, tmp_path):
    def spoil(weights, layers):
        name = layers["box_crops"][-1].input[1]
        weights[name] = np.full_like(weights[name], np.nan)

    with pytest.raises(ModelError, match=r"nan\.onnx gives values that are infinite or not a number"):
        detect(device, street, model=rewritten(tmp_path / "nan.onnx", spoil), **SMALL)


def test_no_relu_hides_an_overflow():
    text = '<ir_version: 8, opset_import: ["" : 17]> g (float16[5] x) => (float16[5] y) { y = Relu(x) }'
    model = graphs.with_visible_overflow(onnx.parser.parse_model(text))
    with np.errstate(invalid="ignore"):
        (y,) = ReferenceEvaluator(model).run(None, {"x": np.float16([-2, 3, np.inf, -np.inf, np.nan])})
    assert y[:2].tolist() == [0, 3]
    assert not np.isfinite(y[2:]).any()


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 65_504, -65_504])
def test_the_last_value_of_each_output_is_looked_at(device, value):
    device = open_device(device)
    dtype = np.float16 if device.name == "gpu" else np.float32
    for which in range(3):
        arrays = [np.zeros(length, dtype) for length in (1500, 7, 8 * 1025 + 1)]
        arrays[which][-1] = value
        with device.active():
            anchors, boxes, masks = map(device.constant, arrays)
            flag = device.outbox((1,), np.int32)
            flag.host[0] = 0
            kernels_for(device).find_overflow(anchors, boxes, masks[::8], flag.device)
            device.wait()
        assert flag.host[0] == (not np.isfinite(value))
