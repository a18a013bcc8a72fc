"""Exports a torchvision Mask R-CNN to one self-describing file for the fast path."""

import io
import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import torch
from torchvision.models.detection import MaskRCNN

from framehawk.claims import check_target, save
from framehawk.detectors.neural.labels import default_labels, fitted_labels
from framehawk.detectors.neural.maskrcnn import graphs
from framehawk.detectors.neural.maskrcnn.description import (
    IMAGE,
    IMAGE_CHANNELS,
    STAGES,
    Description,
    Pooling,
    file_content,
)
from framehawk.errors import ModelError, UsageError
from framehawk.modeltools.agreement import Agreement
from framehawk.modeltools.dense import DenseLayers
from framehawk.modeltools.parity import check_parity
from framehawk.project.specs.network import MOST_PROPOSALS
from framehawk.sources.references import files_behind

OPSET = 17
PROBE_SIDE = 256
DTYPES = {"fp32": np.float32, "fp16": np.float16}


def export(
    model: Any,
    output: Path | str = "maskrcnn.onnx",
    *,
    labels: Sequence[str] | None = None,
    precision: str = "fp32",
    check: Path | str | None = None,
    force: bool = False,
) -> Agreement | None:
    """Write a live torchvision `MaskRCNN`, with its own anchors, sizes and thresholds, to `output`.

    `labels` names its classes, without the background. `precision` is that of the stored weights.
    With `check`, a video or an image, both are run on it and their agreement is returned; if they
    disagree, that is a `ModelError` and nothing is written. The module is left as it was.
    """
    output = Path(output)
    if not isinstance(model, MaskRCNN):
        raise ModelError(f"export takes a torchvision MaskRCNN, not {type(model).__name__}.")
    if precision not in DTYPES:
        raise UsageError(f"A model is exported in fp32 or fp16, not {precision!r}. For int8, use quantize.")
    check_target(output, force, *files_behind([str(check)] if check else []))
    heads = model.roi_heads
    pooled = {*heads.box_roi_pool.featmap_names, *heads.mask_roi_pool.featmap_names}
    with torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracer's remarks on constants, and its own deprecation
        try:
            dense = DenseLayers(model).eval()
            levels = dense.pyramid(torch.zeros(1, IMAGE_CHANNELS, PROBE_SIDE, PROBE_SIDE))
            dense.feature_names = [name for name in levels if name in pooled]
            description = _describe(model, levels, labels)
            traced = _trace(dense, description)
        except (AttributeError, RuntimeError, ValueError) as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            raise ModelError(
                f"Cannot export this model's own layers: {cause}. Use torchvision's ONNX export instead."
            ) from error
        stored = graphs.in_precision(traced, DTYPES[precision])
    if not all(np.isfinite(array).all() for array in graphs.weights_of(stored).values()):
        raise ModelError(f"Some of the model's weights are not finite in {precision}, so it is not exported.")
    content, agreement = file_content(stored, description), None
    if check:
        with TemporaryDirectory() as folder:
            save(draft := Path(folder, "draft.onnx"), content)
            agreement = check_parity(model, draft, check)
    save(output, content, force)
    return agreement


def _describe(model: Any, levels: dict[str, torch.Tensor], labels: Sequence[str] | None) -> Description:
    transform, rpn, heads = model.transform, model.rpn, model.roi_heads
    classes = heads.box_predictor.cls_score.out_features - 1
    if transform.fixed_size:
        raise ModelError("Cannot export a model with a fixed_size transform. Use min_size and max_size.")
    description = Description(
        labels=list(default_labels(classes) if labels is None else fitted_labels(labels, classes, "labels")),
        mean=list(map(float, transform.image_mean)),
        std=list(map(float, transform.image_std)),
        min_size=int(transform.min_size[-1]),
        max_size=int(transform.max_size),
        size_multiple=transform.size_divisible,
        strides=[2 ** round(math.log2(PROBE_SIDE / level.shape[3])) for level in levels.values()],
        channels=model.backbone.out_channels,
        anchors=[anchors.tolist() for anchors in rpn.anchor_generator.cell_anchors],
        candidates=rpn._pre_nms_top_n["testing"],
        proposals=rpn._post_nms_top_n["testing"],
        proposal_score=rpn.score_thresh,
        proposal_overlap=rpn.nms_thresh,
        box_weights=list(map(float, heads.box_coder.weights)),
        box_overlap=heads.nms_thresh,
        box_pooling=_pooling(heads.box_roi_pool, list(levels)),
        mask_pooling=_pooling(heads.mask_roi_pool, list(levels)),
    )
    if max(description.candidates, description.proposals) > MOST_PROPOSALS:
        raise ModelError(
            f"Lower the model's rpn_pre_nms_top_n_test and rpn_post_nms_top_n_test to {MOST_PROPOSALS}."
        )
    if not description.is_consistent() or len(description.anchors[0]) != rpn.head.cls_logits.out_channels:
        raise ModelError(
            "Cannot export this model. It needs anchors that fit its RPN on every level, and RoIAlign "
            "with a fixed sampling ratio on consecutive levels."
        )
    return description


def _pooling(pool: Any, names: list[str]) -> Pooling:
    levels = [index for index, name in enumerate(names) if name in pool.featmap_names]
    height, width = pool.output_size
    if not levels or height != width:
        raise ModelError("Cannot export this model: its RoIAlign must be square and read the backbone.")
    return Pooling(levels, width, pool.sampling_ratio, pool.canonical_scale, 2**pool.canonical_level)


def _trace(dense: DenseLayers, description: Description) -> onnx.ModelProto:
    poolings = description.box_pooling, description.mask_pooling
    crops = [torch.zeros(2, each.side, each.side, description.channels) for each in poolings]
    outputs = [name for stage in STAGES for name in description.outputs(stage)]
    free = {name: {0: f"{stage}_count"} for stage in STAGES for name in (stage, *description.outputs(stage))}
    for name in (IMAGE, *description.outputs(IMAGE)):
        free[name] |= {1: f"{name}_height", 2: f"{name}_width"}
    file: Any = io.BytesIO()
    torch.onnx.export(
        dense,
        (torch.zeros(1, PROBE_SIDE, PROBE_SIDE, IMAGE_CHANNELS), *crops),
        file,
        input_names=list(STAGES),
        output_names=outputs,
        dynamic_axes=free,
        opset_version=OPSET,
        dynamo=False,
    )
    return _with_constants_as_weights(onnx.load_from_string(file.getvalue()))


def _with_constants_as_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """Later rewrites then find every constant in one place."""
    weights = graphs.weights_of(model)
    nodes = []
    for node in model.graph.node:
        if node.op_type == "Constant":
            weights[node.output[0]] = onnx.numpy_helper.to_array(node.attribute[0].t)
        elif node.op_type == "Identity" and node.input[0] in weights:
            weights[node.output[0]] = weights[node.input[0]]
        else:
            nodes.append(node)
    return graphs.rebuilt(model, nodes, weights)
