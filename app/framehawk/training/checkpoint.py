"""The versioned file that holds a trained network and where its training stopped."""

import io
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torchvision.models.detection import MaskRCNN

from framehawk import claims
from framehawk.errors import ModelError
from framehawk.training.architecture import build_model

_FORMAT = "framehawk-checkpoint"
_VERSION = 1  # also fixes the architecture: a change to `build_model` needs a new version


@dataclass(frozen=True)
class Checkpoint:
    model: MaskRCNN
    labels: list[str]  # without the background
    step: int = 0
    fraction: float = 0.0  # of the learning-rate schedule


def is_own_checkpoint(state: object) -> bool:
    """Whether what `torch.load` returned was written by `train`."""
    return isinstance(state, dict) and state.get("format") == _FORMAT


def load_model(path: Path | str) -> tuple[MaskRCNN, list[str]]:
    """The network, on the CPU and in eval mode, and its labels without the background."""
    checkpoint = read_checkpoint(Path(path))
    return checkpoint.model, checkpoint.labels


def read_checkpoint(path: Path) -> Checkpoint:
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except OSError as error:
        raise ModelError(f"Cannot read the checkpoint {path}: {error.strerror}.") from error
    except (pickle.UnpicklingError, RuntimeError, EOFError, ValueError, LookupError) as error:
        raise ModelError(f"{path} is damaged, or is not a PyTorch checkpoint.") from error
    if not is_own_checkpoint(state):
        raise ModelError(f"{path} was not written by framehawk-model train.")
    return checkpoint_from(state, path)


def checkpoint_from(state: dict[str, Any], path: Path) -> Checkpoint:
    if state.get("version") != _VERSION:
        raise ModelError(
            f"{path} has checkpoint version {state.get('version')}. Upgrade Framehawk to read it."
        )
    try:
        model = build_model(len(state["labels"]), min_size=state["min_size"], max_size=state["max_size"])
        model.load_state_dict(state["weights"])
        return Checkpoint(model.eval(), state["labels"], state["step"], state["fraction"])
    except (KeyError, TypeError, RuntimeError) as error:
        raise ModelError(f"{path} is damaged: its contents do not fit the network.") from error


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    model = checkpoint.model
    state = {
        "format": _FORMAT,
        "version": _VERSION,
        "labels": checkpoint.labels,
        "min_size": model.transform.min_size[-1],
        "max_size": model.transform.max_size,
        "step": checkpoint.step,
        "fraction": checkpoint.fraction,
        # Half precision halves the file; batch-norm statistics need the range of single precision.
        "weights": {
            name: (value.half() if value.ndim > 1 else value).cpu().contiguous()
            for name, value in model.state_dict().items()
        },
    }
    content = io.BytesIO()
    torch.save(state, content)
    claims.save(path, content.getvalue(), force=True)
