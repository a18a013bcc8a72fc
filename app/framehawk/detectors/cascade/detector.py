"""The cascade as a loaded model: a spec in, labelled detections out."""

from functools import lru_cache

from framehawk.detections import Detections
from framehawk.detectors import Found, Model
from framehawk.detectors.cascade.finder import make_finder
from framehawk.detectors.cascade.plan import level_factors
from framehawk.detectors.cascade.stock import label_of, load_cascade
from framehawk.detectors.limits import Search, Size, size_limits
from framehawk.devices.base import Array, Device, image_size
from framehawk.project.specs import CascadeSpec

SCALE_FACTORS = (1.1, 1.08, 1.06, 1.05, 1.04, 1.03, 1.02, 1.01)
ENOUGH_LEVELS = 4


class CascadeDetector(Model):
    def __init__(self, spec: CascadeSpec, device: Device) -> None:
        cascade = load_cascade(spec.cascade)
        self._window_wh = cascade.window_wh
        self.class_names: tuple[str, ...] = (label_of(cascade),)
        self._finder = make_finder(cascade, device)

    def detect(self, images: Array, spec: CascadeSpec) -> Found:
        search = search_of(spec, self._window_wh, image_size(images))
        objects = self._finder.find(images, search, spec.neighbours)
        found = [
            Detections.of_one_class(*each, self.class_names[0], spec.score_kind) for each in objects.per_image
        ]
        return Found(found, objects.flat_shares, by_opencv=objects.by_opencv)


create = CascadeDetector


def search_of(spec: CascadeSpec, window_wh: Size, image_wh: Size) -> Search:
    min_wh, max_wh = size_limits(spec, window_wh)
    return Search(spec.scale_factor or _fine_enough(window_wh, image_wh, min_wh, max_wh), min_wh, max_wh)


@lru_cache(maxsize=16)
def _fine_enough(window_wh: Size, image_wh: Size, min_wh: Size, max_wh: Size) -> float:
    """An object needs hits on several levels to gather its neighbours."""
    wanted = min(ENOUGH_LEVELS, len(level_factors(window_wh, image_wh, Search(SCALE_FACTORS[0]))))
    for factor in SCALE_FACTORS:
        if len(level_factors(window_wh, image_wh, Search(factor, min_wh, max_wh))) >= wanted:
            break
    return factor
