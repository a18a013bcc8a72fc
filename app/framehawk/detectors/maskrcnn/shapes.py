"""Gives a graph's inner tensors the shapes that the TensorRT provider needs to split it."""

from contextlib import suppress

import onnx

from framehawk.devices.failures import INSTALL
from framehawk.errors import DeviceError


def with_shapes(model: onnx.ModelProto) -> onnx.ModelProto:
    """ONNX's own inference stops at sizes that depend on the data, so this one is symbolic."""
    try:
        from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference
    except ImportError as error:
        raise DeviceError(f"--tensorrt needs SymPy. {INSTALL}.") from error

    # These are the steps of its `infer_shapes`, which dumps an unfinished model into the working folder.
    inference = SymbolicShapeInference(2**31 - 1, auto_merge=True, guess_output_rank=True, verbose=0)
    inference._preprocess(model)
    with suppress(Exception):  # the shapes so far may do, and the provider names any that it still lacks
        while inference.run_:
            inference._infer_impl()
    shaped: onnx.ModelProto = inference.out_mp_
    return shaped
