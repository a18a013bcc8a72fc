"""The exports of the ONNX zoo, torchvision and matterport, each known by its signature."""

from functools import lru_cache
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from framehawk import masks
from framehawk.detectors.neural.maskrcnn import plan
from framehawk.detectors.neural.maskrcnn.adapter import MASK_SIDE, Adapter, Port, Raw
from framehawk.detectors.neural.maskrcnn.plan import Size
from framehawk.devices.base import Array, Device
from framehawk.project.coco import COCO_NAMES
from framehawk.project.specs import NetworkSpec

USUAL_SIZES = 800, 1333  # the limits of the short and the long side
PLANAR_OUTPUTS = (("f", 2), ("i", 1), ("f", 1), ("f", 4))  # boxes, labels, scores and masks, by `_kind`


def adapter_for(model: onnx.ModelProto, name: str, spec: NetworkSpec, device: Device) -> Adapter | None:
    weights = {tensor.name for tensor in model.graph.initializer}
    inputs = [Port.of(value) for value in model.graph.input if value.name not in weights]
    outputs = [Port.of(value) for value in model.graph.output]
    for adapter in (Matterport, Zoo, Torchvision):
        if adapter.matches(inputs, outputs):
            return adapter(model, name, inputs, outputs, spec, device)
    return None


def _kind(port: Port) -> tuple[str, int]:
    return port.dtype.kind, len(port.shape)


class _PlanarAdapter(Adapter):
    """One image of three planes in; boxes, labels, scores and masks out."""

    @staticmethod
    def matches(inputs: list[Port], outputs: list[Port]) -> bool:
        return (
            len(inputs) == 1
            and inputs[0].dtype == np.float32
            and inputs[0].shape[:-2] in ((3,), (None,), (1, 3), (None, 3))
            and sorted(map(_kind, outputs)) == sorted(PLANAR_OUTPUTS)
        )

    def tile_side(self, spec: NetworkSpec) -> int:
        """A torchvision export does not show the size that it resizes to, so the usual one is assumed."""
        height, width = self._inputs[0].shape[-2:]
        return min(width, height) if width and height else plan.square_side(*USUAL_SIZES, spec.input_size)

    def fixed_layout(self, image_wh: Size, input_size: int | None) -> Any:
        """The layout of a graph that takes only one size; else None."""
        height, width = self._inputs[0].shape[-2:]
        if not (width and height):
            return None
        if input_size:
            raise self._fixed("--input-size")
        scale = min(width / image_wh[0], height / image_wh[1])
        return (0, 0, *(max(round(side * scale), 1) for side in image_wh)), (width, height)

    def run(self, image: Array, xywh: tuple[int, int, int, int], input_wh: Size) -> Raw:
        planes = self._device.empty((1, 3, *input_wh[::-1]), np.float32)
        self._place(image, xywh, planes.transpose(0, 2, 3, 1))
        (port,) = self._inputs
        feed = {port.name: planes if len(port.shape) == 4 else planes[0]}
        names = {_kind(each): each.name for each in self._outputs}
        xyxy, labels, scores, found = self._session.run(feed, [names[kind] for kind in PLANAR_OUTPUTS])
        return Raw(xyxy, labels, scores, found[:, 0])


class Zoo(_PlanarAdapter):
    colours = plan.colour_table((2, 1, 0), (102.9801, 115.9465, 122.7717), (1, 1, 1))

    @staticmethod
    def matches(inputs: list[Port], outputs: list[Port]) -> bool:
        has_small_masks = any(port.shape[2:] == (MASK_SIDE, MASK_SIDE) for port in outputs)
        return has_small_masks and _PlanarAdapter.matches(inputs, outputs)

    def class_count(self, model: onnx.ModelProto) -> int:
        return len(COCO_NAMES)

    def layout(self, image_wh: Size, input_size: int | None) -> Any:
        fitted_wh = plan.fitted(image_wh, *USUAL_SIZES, input_size)
        return self.fixed_layout(image_wh, input_size) or ((0, 0, *fitted_wh), plan.rounded_up(fitted_wh, 32))


class Torchvision(_PlanarAdapter):
    colours = plan.colour_table((0, 1, 2), (0, 0, 0), (255, 255, 255))
    mask_side = 4 * MASK_SIDE  # its masks come pasted, and finer cells keep their outlines

    def class_count(self, model: onnx.ModelProto) -> int | None:
        scores = (tensor for tensor in model.graph.initializer if tensor.name.endswith("cls_score.weight"))
        return next((tensor.dims[0] - 1 for tensor in scores), None)

    def layout(self, image_wh: Size, input_size: int | None) -> Any:
        if input_size:
            raise self._fixed("--input-size")
        return self.fixed_layout(image_wh, None) or ((0, 0, *image_wh), image_wh)

    def box_mask(self, mask: NDArray[Any], xyxy: NDArray[Any]) -> NDArray[Any]:
        return masks.cut_out(mask, xyxy, self.mask_side)


class Matterport(Adapter):
    colours = plan.colour_table((0, 1, 2), (123.7, 116.8, 103.9), (1, 1, 1), black_fill=True)
    usual_labels = COCO_NAMES
    META_FIELDS = 12

    @staticmethod
    def matches(inputs: list[Port], outputs: list[Port]) -> bool:
        return (
            sorted(len(port.shape) for port in inputs) == [2, 3, 4]
            and any(port.shape[3:] == (3,) for port in inputs)
            and Matterport._results(outputs) is not None
        )

    @staticmethod
    def _results(outputs: list[Port]) -> list[str] | None:
        """The names of the detections and the masks. Converters may reorder and rename the outputs."""
        found = next((port for port in outputs if len(port.shape) == 5), None)
        tables = [port for port in outputs if port.shape[2:] in ((6,), (None,))]
        if found is None or not tables:
            return None

        def likeness(port: Port) -> tuple[bool, ...]:
            # With five classes, the table of class scores has six columns too, but more rows.
            rows, columns = port.shape[1:]
            return "detection" in port.name.lower(), bool(rows) and rows == found.shape[1], columns == 6

        return [max(tables, key=likeness).name, found.name]

    def _port(self, rank: int) -> Port:
        return next(port for port in self._inputs if len(port.shape) == rank)

    def class_count(self, model: onnx.ModelProto) -> int | None:
        fields = self._port(2).shape[1]
        return fields and fields - self.META_FIELDS - 1

    def tile_side(self, spec: NetworkSpec) -> int:
        return self._side(spec.input_size)

    def _side(self, input_size: int | None) -> int:
        if input_size and self._port(4).shape[1]:
            raise self._fixed("--input-size")
        return self._port(4).shape[1] or plan.rounded_up((input_size or 1024, 1), 64)[0]

    def layout(self, image_wh: Size, input_size: int | None) -> Any:
        side = self._side(input_size)
        scale = min(max(1, 800 / min(image_wh)), side / max(image_wh))
        width, height = (max(round(length * scale), 1) for length in image_wh)
        return ((side - width) // 2, (side - height) // 2, width, height), (side, side)

    def run(self, image: Array, xywh: tuple[int, int, int, int], input_wh: Size) -> Raw:
        (left, top, width, height), side = xywh, input_wh[0]
        pixels = self._device.empty((1, side, side, 3), np.float32)
        self._place(image, xywh, pixels)
        window = (top, left, top + height, left + width)
        meta = np.zeros((1, self.META_FIELDS + len(self.class_names) + 1), np.float32)
        meta[0, 1 : self.META_FIELDS] = (*image.shape[2:], 3, side, side, 3, *window, width / image.shape[3])
        feed = {self._port(4).name: pixels, self._port(2).name: meta, self._port(3).name: _anchors(side)}
        (rows,), (found,) = self._session.run(feed, self._results(self._outputs) or [])
        rows = rows[: np.argmin(np.append(rows[:, 4], 0) > 0)]
        labels = rows[:, 4].astype(int)
        xyxy = rows[:, [1, 0, 3, 2]] * (side - 1) + (0, 0, 1, 1)
        return Raw(xyxy, labels, rows[:, 5], found[np.arange(len(rows)), :, :, labels])


@lru_cache(maxsize=2)
def _anchors(side: int) -> NDArray[np.float32]:
    """Matterport's default anchors, [1, anchor, 4], as normalised y1, x1, y2, x2."""
    root = np.sqrt([0.5, 1, 2])
    halves = np.column_stack([-1 / root, -root, 1 / root, root]) / 2
    levels = []
    for stride in (4, 8, 16, 32, 64):
        y, x = np.mgrid[0:side:stride, 0:side:stride]
        levels.append((np.dstack([y, x, y, x])[:, :, None] + halves * 8 * stride).reshape(-1, 4))
    return np.array([(np.concatenate(levels) - (0, 0, 1, 1)) / (side - 1)], np.float32)
