"""--skip-still. The scenes are made here, so what moves in them, and when, is known."""

from concurrent.futures import Future
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import framehawk
from clips import portraits, read_clip, write_clip
from footage import PEDESTRIANS, as_frame, bgr_frame
from framehawk import Project
from framehawk.batch import run_all
from framehawk.cli.main import main
from framehawk.engine.motion import Cells
from framehawk.engine.stillness import Stillness
from framehawk.errors import UsageError
from framehawk.frame import ArrayPicture, Frame
from framehawk.playback.opening import Opened
from framehawk.playback.player import Player
from framehawk.sources import open_source
from scenes import found, result_of
from servers import wait_until

FPS = 10


def street(size_wh=(320, 240)):
    return cv2.resize(bgr_frame(PEDESTRIANS), size_wh, interpolation=cv2.INTER_AREA)


def noisy(image, sigma, seed):
    noise = np.random.default_rng(seed).standard_normal((*image.shape[:2], 1), np.float32)
    return (image + sigma * noise).clip(0, 255).astype(np.uint8)


def differs(before, after):
    first, second = (Cells(as_frame(image).picture) for image in (before, after))
    return second.changes_since(first) is not None


def detected_among(images, boxes_at=lambda index: [], weak_at=lambda index: []):
    """The numbers of the frames that go to a detector, which finds those boxes."""
    stillness, detected = Stillness(Project.of(skip_still=True).passes), []
    for index, image in enumerate(images):
        frame = Frame("scene", index, index / FPS, ArrayPicture(image))
        if not (stillness.is_still(frame) and stillness.repeated(frame)):
            stillness.will_detect()
            stillness.expect(pending := Future())
            pending.set_result([result_of(boxes_at(index), frame=frame, found=(found(weak_at(index)),))])
            detected.append(index)
    return detected


def with_clock(image, index):
    image = image.copy()
    image[4:24, 4:70] = 0
    return cv2.putText(
        image, f"{index / FPS:05.1f}", (6, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255, 255, 255)
    )


@pytest.mark.parametrize("sigma", [2, 6])
def test_noise_is_no_motion(sigma):
    image = street()
    assert not any(differs(noisy(image, sigma, 0), noisy(image, sigma, seed)) for seed in range(1, 6))


def test_flicker_is_no_motion_but_a_light_that_goes_out_is():
    image = street()
    assert not differs(image, cv2.convertScaleAbs(image, alpha=1.08))
    assert not differs(image, cv2.add(image, (10, 10, 10, 0)))
    assert differs(image, cv2.convertScaleAbs(image, alpha=0.6))


def test_key_frames_that_pulse_cost_no_more_than_their_own_detection(tmp_path):
    images = [noisy(street(), 3, seed) for seed in range(40)]
    clip = write_clip(tmp_path / "a.mp4", images, options={"crf": "26", "g": "5", "preset": "veryfast"})
    assert set(detected_among(read_clip(clip)[1])) <= {*range(10), *range(10, 40, 5)}


@pytest.mark.parametrize(("size_wh", "person_wh"), [((320, 240), (4, 10)), ((1920, 1080), (8, 20))])
def test_a_tiny_person_in_noise_is_motion(size_wh, person_wh):
    image = street(size_wh)
    before, after = noisy(image, 3, 0), noisy(image, 3, 1)
    for left, top in np.random.default_rng(0).integers(0, np.subtract(size_wh, 24), (8, 2)):
        entered = after.copy()
        place = entered[top : top + person_wh[1], left : left + person_wh[0]]
        place[:] = (place.astype(int) + (40 if place.mean() < 128 else -40)).clip(0, 255)
        assert differs(before, entered)


def test_a_colour_as_bright_as_its_background_is_motion():
    grey = np.full((120, 160, 3), 100, np.uint8)
    grey[0, :8] = 255
    assert differs(grey, cv2.rectangle(grey.copy(), (40, 40), (52, 70), (60, 70, 174), cv2.FILLED))


def test_a_picture_of_one_pixel():
    assert differs(np.zeros((1, 1, 3), np.uint8), np.full((1, 1, 3), 200, np.uint8))


def test_creeping_adds_up():
    def at(left):
        image, figure = street(), np.zeros((240, 320), np.float32)
        figure[100:140, 100:116] = 1
        moved = cv2.warpAffine(figure, np.float32([[1, 0, left], [0, 1, 0]]), (320, 240))
        return (image * (1 - 0.7 * moved[..., None])).astype(np.uint8)

    images = [at(index / 8) for index in range(45)]
    assert not differs(images[20], images[21])
    assert np.diff([*detected_among(images), 45]).max() <= 16  # two pixels


def test_a_still_scene_is_looked_at_now_and_then():
    assert detected_among([street()] * 130) == [*range(10), 59, 109]
    assert detected_among([street()] * 40, lambda _: [10, 10, 20, 40]) == [*range(10), 29]


def test_a_miss_is_not_repeated():
    detected = detected_among([street()] * 40, lambda index: [] if index == 29 else [10, 10, 20, 40])
    assert set(range(29, 39)) <= set(detected)


def test_a_weak_box_counts_only_where_an_object_was():
    box, images = [10, 10, 20, 40], [street()] * 60
    assert detected_among(images, lambda index: box * (index < 5), lambda _: box)[10:] == [29, 49]
    assert detected_among(images, weak_at=lambda index: box * (index % 2))[10:] == [59]


def test_a_clock_is_ignored_but_not_what_moves_beside_it():
    images = [with_clock(street(), index) for index in range(100)]
    images[90][150:170, 200:208] = 255
    assert [index for index in detected_among(images) if index > 60] == [90, 91, 92, 93]


def test_an_object_that_moves_in_one_place_is_no_clock():
    images = [with_clock(street(), index) for index in range(90)]
    assert detected_among(images, lambda _: [4, 4, 66, 20]) == list(range(90))


@pytest.fixture(scope="module")
def waiting(tmp_path_factory):
    """Two faces come in from the top, wait for six seconds, and leave at the bottom."""
    faces, room = portraits(), np.full((600, 160, 3), 90, np.uint8)
    tops = [0] * 40 + list(range(0, 240, 8)) + [240] * 60 + list(range(240, 480, 8)) + [480] * 40
    images = []
    for top in tops:
        images.append(room.copy())
        images[-1][top : top + 120] = faces
    path = tmp_path_factory.mktemp("still") / "waiting.mp4"
    return write_clip(path, [image[120:480] for image in images], fps=FPS, options={"preset": "ultrafast"})


SHAPES = {"line": "0,100,160,100", "zone": "0,120,160,120,160,260,0,260", "device": "cpu"}


def test_counts_and_dwell_are_those_of_a_run_without_it(waiting):
    [full], [spared] = (run_all(waiting, skip_still=skips, **SHAPES) for skips in (False, True))
    assert spared.frames == full.frames == 200
    assert (full.spared, spared.spared > 90) == (0, True)
    assert full.counts.lines[0].inward > 0
    assert spared.counts.lines == full.counts.lines
    assert spared.counts.zones[0].visits == full.counts.zones[0].visits
    assert spared.counts.zones[0].longest_dwell == pytest.approx(full.counts.zones[0].longest_dwell, abs=0.2)
    assert spared.counts.zones[0].longest_dwell > 6


def test_changing_a_result_changes_no_later_one():
    boxes = []
    for result in framehawk.run([portraits()] * 20, fps=FPS, skip_still=True, device="cpu"):
        boxes.append(result.detections.xyxy.tolist())
        result.detections.xyxy[:] = 0
    assert boxes[0]
    assert boxes == boxes[:1] * 20


def test_hiding_searches_every_frame_also_from_an_analysis(waiting, tmp_path, before_detecting, capsys):
    words, stored = ["--detector", "cascade", "--end", "3"], str(tmp_path / "a.hawk")
    assert main([str(waiting), *words, "--skip-still", "-o", stored]) == 0
    assert "20 still frames spared" in capsys.readouterr().err
    detected = []
    before_detecting(detected.extend)
    run_all(stored, counts=tmp_path / "a.csv")
    assert not detected
    for source in waiting, stored:
        run_all(source, detector="cascade", end=3, skip_still=True, anonymize=True)
        assert {frame.index for frame in detected} == set(range(30))
        detected.clear()


@pytest.mark.parametrize("hiding", [{"anonymize": True}, {"hide": "faces"}, {"hide": "plates,heads,dog"}])
@pytest.mark.parametrize("finding", [{}, {"find": "car"}, {"model": "person"}])
def test_no_search_for_covers_skips_a_frame(hiding, finding):
    passes = Project.of(skip_still=True, **hiding, **finding).passes
    assert not Stillness.applies_to(passes)


def test_the_windows_player_spares_frames_too(waiting):
    shown = []
    project = Project.of(skip_still=True, device="cpu")
    player = Player(project, SimpleNamespace(present=shown.append, report=print))
    player.set_fast(True)
    player.open(lambda _: Opened(open_source(waiting), str(waiting)))
    try:
        wait_until(lambda: shown and shown[-1].frame.index >= 110, 60)
    finally:
        player.close()
        assert player.join(10)
    [record] = [each.result.record for each in shown if each.frame.index == 105][:1]
    assert (record.frame, record.is_spared, len(record.detections)) == (105, True, 2)


def test_a_detector_of_single_images_refuses_it():
    with pytest.raises(UsageError, match="skip_still"):
        framehawk.Detector(skip_still=True)
