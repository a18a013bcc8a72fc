"""A failure of the GPU is put down to its real cause."""

from unittest.mock import Mock

import onnx
import pytest

from framehawk.detectors.neural import session
from framehawk.devices import open_device
from framehawk.errors import DeviceError

NODE = (
    "[ONNXRuntimeError] : 1 : FAIL : Non-zero status code returned while running Conv node. Status Message: "
)
CAUSES = {
    "CUDA error cudaErrorNoKernelImageForDevice:no kernel image is available for execution": "no kernels",
    "CUDNN failure 3007: CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH ; GPU=0 ; hostname=a": "no kernels",
    "cuDNN is unavailable or disabled for CUDA Execution Provider: ": "cuDNN 9 is missing",
    "cuDNN is not available. Install cuDNN, update the system library search path": "cuDNN 9 is missing",
    "Failed to load library libonnxruntime_providers_cuda.so: libcudnn.so.9: cannot open": "cuDNN 9 is",
    "Failed to load library libonnxruntime_providers_cuda.so: libcublas.so.13: cannot open": "gpu extra",
    "CUDA failure 222: the provided PTX was compiled with an unsupported toolchain.": "driver is too old",
    "CUDA failure 700: an illegal memory access was encountered ; GPU=0": "illegal memory access",
    "CUDA failure 2: out of memory ; GPU=0 ; hostname=a": "Free some GPU memory",
    "CUBLAS failure 3: CUBLAS_STATUS_ALLOC_FAILED ; GPU=0": "Free some GPU memory",
    "Failed to allocate memory for requested buffer of size 1073741824": "Free some GPU memory",
}


@pytest.mark.parametrize("message", CAUSES)
def test_onnx_runtimes_failures(monkeypatch, message):
    monkeypatch.setattr(session.runtime(), "InferenceSession", Mock(side_effect=Exception(NODE + message)))
    monkeypatch.setattr(session, "_providers", Mock())
    with pytest.raises(DeviceError, match=CAUSES[message]) as caught:
        session.Session(onnx.ModelProto(), "model", Mock(), "fp16", tensorrt=False)
    assert ("Free some" in str(caught.value)) == ("Free some" in CAUSES[message])


@pytest.mark.gpu
def test_cupys_failures():
    import cupy

    device = open_device("gpu")
    with pytest.raises(DeviceError, match="Free some GPU memory"), device.active():
        device.empty((2**44,), "uint8")
    with pytest.raises(DeviceError, match=r"no kernels for this model of GPU"), device.active():
        raise cupy.cuda.runtime.CUDARuntimeError(209)
