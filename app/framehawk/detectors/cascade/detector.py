"""The cascade as the pipeline's detector: settings in, labelled detections out."""

from functools import lru_cache

from framehawk.detections import Detections
from framehawk.detectors import Found
from framehawk.detectors.cascade.finder import make_finder
from framehawk.detectors.cascade.plan import level_factors
from framehawk.detectors.cascade.stock import label_of, load_cascade
from framehawk.detectors.limits import Search, Size, size_limits
from framehawk.devices.base import Array, Device, image_size
from framehawk.settings import Settings

MIN_NEIGHBORS = 4
SCALE_FACTORS = (1.1, 1.08, 1.06, 1.05, 1.04, 1.03, 1.02, 1.01)
ENOUGH_LEVELS = 4


class CascadeDetector:
    def __init__(self, settings: Settings, device: Device) -> None:
        cascade = load_cascade(settings.cascade)
        self._window_wh = cascade.window_wh
        self._label = label_of(cascade)
        self._finder = make_finder(cascade, device)

    def detect(self, images: Array, settings: Settings) -> Found:
        search = search_of(settings, self._window_wh, image_size(images))
        objects = self._finder.find(images, search, settings.neighbours(MIN_NEIGHBORS))
        found = [Detections.of_one_class(*each, self._label, "neighbours") for each in objects.per_image]
        return Found(found, objects.flat_shares)


create = CascadeDetector


def search_of(settings: Settings, window_wh: Size, image_wh: Size) -> Search:
    min_wh, max_wh = size_limits(settings, window_wh)
    return Search(settings.scale_factor or _fine_enough(window_wh, image_wh, min_wh, max_wh), min_wh, max_wh)


@lru_cache(maxsize=16)
def _fine_enough(window_wh: Size, image_wh: Size, min_wh: Size, max_wh: Size) -> float:
    """An object needs hits on several levels to gather its neighbours."""
    wanted = min(ENOUGH_LEVELS, len(level_factors(window_wh, image_wh, Search(SCALE_FACTORS[0]))))
    for factor in SCALE_FACTORS:
        if len(level_factors(window_wh, image_wh, Search(factor, min_wh, max_wh))) >= wanted:
            break
    return factor
