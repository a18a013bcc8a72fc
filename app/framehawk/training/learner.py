"""One training step: gradients, the optimizer, and the running average of the weights."""

import copy
import math
from collections.abc import Callable

import torch
from torch import Tensor
from torchvision.models.detection import MaskRCNN

from framehawk.training.augment import make_scenes
from framehawk.training.losses import Losses
from framehawk.training.pool import Slots
from framehawk.training.proposals import STRIDES

_LEARNING_RATE = 1.5e-3
_FINAL_RATE_SHARE = 0.02
_WARM_UP_SHARE = 0.03
_RESTART_STEPS = 10  # the optimizer's moments are not saved, so every run starts gently
_WEIGHT_DECAY = 0.05
_GRADIENT_LIMIT = 10.0
_AVERAGED_SHARE = 0.1  # the average reaches back over about this share of the steps so far


class Learner:
    def __init__(self, model: MaskRCNN, slots: Slots, batch_size: int) -> None:
        device = slots.pixels.device
        model = model.to(device, memory_format=torch.channels_last).train()
        model.backbone.body.conv1.requires_grad_(False)
        model.backbone.body.bn1.requires_grad_(False)
        self.average: MaskRCNN = copy.deepcopy(model).eval()
        self._state, self._averaged_state = (
            [value for value in each.state_dict().values() if value.is_floating_point()]
            for each in (model, self.average)
        )
        self._parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self._optimizer = torch.optim.AdamW(
            [
                {
                    "params": [each for each in self._parameters if each.ndim > 1],
                    "weight_decay": _WEIGHT_DECAY,
                },
                {"params": [each for each in self._parameters if each.ndim <= 1], "weight_decay": 0.0},
            ],
            betas=(0.9, 0.99),
        )
        self._steps = 0

        input_size = model.transform.max_size
        side = input_size // STRIDES[-1] * STRIDES[-1]
        losses = Losses(model, side, device)

        def compute_gradients() -> Tensor:
            model.zero_grad()
            parts = losses(*make_scenes(slots, batch_size, side, input_size))
            parts.sum().backward()
            return parts.detach()

        self._compute_gradients = compute_gradients  # also keeps alive the tensors that a graph reads
        self._run = _as_cuda_graph(compute_gradients) if device.type == "cuda" else compute_gradients

    def step(self, fraction: float) -> Tensor:
        """Learn from one batch, `fraction` of the way through the schedule. The loss stays on the device."""
        self._steps += 1
        warm_up = min(1, self._steps / _RESTART_STEPS, fraction / _WARM_UP_SHARE)
        decay = max(_FINAL_RATE_SHARE, (1 + math.cos(math.pi * fraction)) / 2)
        for group in self._optimizer.param_groups:
            group["lr"] = _LEARNING_RATE * warm_up * decay
        loss = self._run().sum()
        torch.nn.utils.clip_grad_norm_(self._parameters, _GRADIENT_LIMIT)
        self._optimizer.step()
        torch._foreach_lerp_(self._averaged_state, self._state, min(1, 1 / (self._steps * _AVERAGED_SHARE)))
        return loss


def _as_cuda_graph(work: Callable[[], Tensor]) -> Callable[[], Tensor]:
    """Record the step's thousands of small kernels once, so that replaying them costs the host nothing."""
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(2):  # libraries allocate and choose algorithms on first use, which cannot be recorded
            work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        result = work()

    def replay() -> Tensor:
        graph.replay()
        return result

    return replay
