"""A clip to review: two faces and a badge that no detector finds, and after a cut the same faces mirrored."""

import cv2
import numpy as np

from clips import write_clip
from footage import FACES, bgr_frame

FRAMES, CUT, FPS = 30, 20, 10
SIZE_WH = 320, 240
HIDING = {"anonymize": True, "detector": "cascade", "cover_style": "fill"}
BADGE = cv2.resize(np.random.default_rng(1).integers(0, 256, (6, 6, 3), np.uint8), (30, 30))


def badge_at(frame):
    left, top = 20 + 6 * frame, 200 - frame
    return left, top, left + 30, top + 30


def write_interview(path):
    portraits = cv2.resize(bgr_frame(FACES), SIZE_WH, interpolation=cv2.INTER_AREA)
    images = []
    for frame in range(FRAMES):
        images.append(image := np.roll(portraits if frame < CUT else portraits[:, ::-1], frame % 2, axis=0))
        if frame < CUT:
            left, top, right, bottom = badge_at(frame)
            image[top:bottom, left:right] = BADGE
    return write_clip(path, images, fps=FPS, beep_at=1, options={"g": "8"})


def is_covered(image, box):
    left, top, right, bottom = box
    return np.ptp(image[top:bottom, left:right]) <= 8
