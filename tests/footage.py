"""Real pictures for tests, from the bundled demo clips."""

from functools import cache
from itertools import islice

import av
import cv2

from framehawk import Project
from framehawk.bundled import bundled
from framehawk.frame import ArrayPicture, Frame

FACES = bundled("assets") / "faces.avi"
PEDESTRIANS = bundled("assets") / "pedestrians.avi"


@cache
def bgr_frame(clip, index=0):
    with av.open(str(clip)) as container:
        image = next(islice(container.decode(video=0), index, None)).to_ndarray(format="bgr24")
    image.flags.writeable = False
    return image


def grey_frame(clip, index=0, size_wh=None):
    grey = cv2.cvtColor(bgr_frame(clip, index), cv2.COLOR_BGR2GRAY)
    return cv2.resize(grey, size_wh, interpolation=cv2.INTER_AREA) if size_wh else grey


def as_frame(image):
    return Frame("test", 0, 0.0, ArrayPicture(image))


def process(engine, frame, spun=0.0, keep_seen=False, **options):
    """One frame's result from an engine that outlives changes of the options."""
    return engine.process([frame], Project.of(**options).passes, [spun], keep_seen)[0]
