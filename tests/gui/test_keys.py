"""The keys, with the real detectors where their results matter."""

import cv2
import numpy as np
import pytest

from footage import FACES, PEDESTRIANS
from framehawk.bundled import bundled
from framehawk.gui.menus.actions import key_text
from gui.stand_ins import FRAMES, NO_GPU


def boxes(shown):
    return sorted(shown.result.detections.xywh.astype(int).tolist())


def test_the_demo_shows_opencvs_boxes_and_obeys_the_keys(launch):
    user = launch(None, device="cpu")
    user.press("G")
    shown = user.pause_at(20)
    oracle = cv2.CascadeClassifier(str(bundled("cascades") / "haarcascade_frontalface_default.xml"))

    def expected(neighbours):
        return sorted(oracle.detectMultiScale(shown.result.seen.pixels, 1.1, neighbours).tolist())

    assert shown.frame.source == str(FACES)
    assert boxes(shown) == expected(4)
    assert user.figures.device == "cpu"
    assert user.figures.facts == [
        "Find: faces",
        "Cascade",
        "640\u00d7480",
        "Multi",
        "Filter on",
        f"{len(expected(4))} found",
    ]
    user.press("M")
    assert boxes(user.sees()) == [max(expected(4), key=lambda box: box[2])]
    assert "One" in user.figures.facts
    user.press("M", "F")
    assert boxes(user.sees()) == expected(0)
    assert "Filter off" in user.figures.facts


def test_1_and_q_scale_the_frame(user):
    user.press("1", "1")
    assert user.sees().view.output_wh == (353, 265)
    assert "353\u00d7265" in user.figures.facts
    user.press("Q", "Q")
    assert user.spec.scale == 1


def test_r_turns_the_picture_and_keeps_its_size(user):
    user.press("R")
    user.sees(lambda shown: shown.result and 20 < shown.view.angles[0] < 340)
    user.press("R")
    spin = user.sees().result.record.spin
    assert spin > 20
    assert user.session.scene.size_wh == (320, 240)
    assert user.session.scene.from_source[0, 0] == pytest.approx(np.cos(np.radians(spin)))


def test_g_shows_what_the_detector_sees(user):
    user.pause_at(0)
    user.press("G")
    user.sees(lambda shown: shown.result.seen is not None)
    assert user.colour_at(250, 100) == (128, 128, 128)


def test_p_and_the_arrows_step_exactly(user):
    user.press("P")
    index = user.sees().frame.index
    assert user.figures.headline == "Paused"
    user.press("Home", *["Right"] * 7, "Left", "Left")
    assert user.sees().result.detections.confidence[0] == 5
    user.press("Shift+Right", "Right")
    assert user.sees().frame.index == FRAMES - 1
    user.press("P")
    user.sees(lambda shown: shown.frame.index not in (index, FRAMES - 1))


def test_space_without_a_gpu_says_why_nothing_changed(user):
    user.press("Space")
    user.until(lambda: NO_GPU in user.window.banner.text)
    assert user.sees().result.device == user.figures.device == "cpu"


def test_space_switches_a_paused_frame_too(launch, engines, clip):
    engines.usable.add("gpu")
    user = launch(clip)
    user.pause_at(3)
    user.sees(lambda shown: shown.result.device == "gpu")
    user.press("Space")
    assert user.sees().result.device == user.figures.device == "cpu"
    assert {sample.device for sample in user.session.history.samples} == {"cpu", "gpu"}


def test_d_takes_the_demo_along_but_not_the_users_video(launch, engines, clip):
    user = launch(None)
    user.sees()
    user.press("D")
    assert user.sees().frame.source == str(PEDESTRIANS)
    user.session.open(clip)
    user.sees()
    user.press("D")
    shown = user.sees()
    assert (shown.frame.source, shown.project.specs[0].kind) == (clip, "network")


def test_h_lists_every_key_and_no_key_has_two_meanings(user):
    user.pause_at(0)
    plain = user.window.grab().toImage()
    user.press("H")
    assert user.window.grab().toImage() != plain
    commands = user.window.menus.commands.values()
    keys = [key for command in commands for key in command.keys.split()]
    assert len(keys) == len(set(keys))
    assert {"Esc", *map(key_text, commands)} == {key for key, _ in user.window.help.keys.rows}


def test_esc_ends_the_help_a_drawing_a_message_full_screen_and_then_the_program(user):
    user.press("F11", "Ctrl+L", "H")
    assert user.window.isFullScreen()
    user.press("Esc")
    assert user.window.help.keys.isHidden()
    assert user.canvas.tool
    user.press("Esc")
    assert user.canvas.tool is None
    user.session.warned.emit("Mind this.")
    user.press("Esc")
    assert not user.window.banner.text
    assert user.window.isFullScreen()
    user.until(user.window.isActiveWindow)
    user.press("Esc")
    assert not user.window.isFullScreen()
    assert user.window.side.isVisible()
    user.until(user.window.isActiveWindow)
    user.press("Esc")
    assert not user.window.isVisible()


@pytest.mark.parametrize("control", ["device", "cascade", "filter", "scale", "min_size"])
def test_hotkeys_work_whichever_control_has_the_focus(user, control):
    user.unfold()
    user.window.panel.editors[control].setFocus()
    user.press("M", "Space")
    assert user.spec.largest
    assert user.spec.filter
    user.until(lambda: NO_GPU in user.window.banner.text)


def test_typing_is_not_taken_for_hotkeys(user):
    user.type_into("min_neighbors", "11")
    assert (user.spec.min_neighbors, user.spec.scale) == (11, 1)
    user.press("1")
    assert user.spec.scale == 1.05
    user.window.panel.editors["angles"].setFocus()
    user.press("M", "Esc")
    assert user.window.isVisible()
    assert (user.spec.largest, user.spec.angles) == (False, None)


@pytest.mark.gpu
@pytest.mark.parametrize("detector", ["cascade", "hog"])
def test_space_switches_between_the_real_devices_within_two_frames(launch, detector):
    user = launch(None, detector=detector)
    user.sees(lambda shown: shown.result and shown.result.device == "gpu")
    user.press("Space")
    user.sees(lambda shown: shown.result and shown.result.device == "cpu")
    pictures = []
    user.session.pictured.connect(lambda: pictures.append(user.session.scene.display.result))
    for wanted in ("gpu", "cpu") * 3:
        user.press("Space")
        pictures.clear()
        user.until(lambda: len(pictures) >= 6)
        assert [result.device for result in pictures[2:6]] == [wanted] * 4
        assert user.figures.device == wanted
    on_cpu = user.pause_at(30)
    user.press("Space")
    on_gpu = user.sees()
    assert (on_cpu.result.device, on_gpu.result.device) == ("cpu", "gpu")
    assert boxes(on_gpu)
    assert detector == "hog" or boxes(on_gpu) == boxes(on_cpu)
    assert not user.warnings


@pytest.mark.gpu
def test_no_face_shows_while_space_switches_devices(launch):
    user, shown = launch(str(FACES), anonymize=True, detector="cascade", cover_style="fill"), []
    user.session.pictured.connect(lambda: shown.append(user.session.scene.display))
    for wanted in ("gpu", "cpu") * 2:
        user.sees(lambda each, wanted=wanted: each.result and each.result.device == wanted)
        user.press("Space")
    oracle = cv2.CascadeClassifier(str(bundled("cascades") / "haarcascade_frontalface_default.xml"))
    spreads = [
        np.ptp(each.frame.image[y + h // 4 : y + 3 * h // 4, x + w // 4 : x + 3 * w // 4])
        for each in shown
        for x, y, w, h in oracle.detectMultiScale(each.original.bgr(), minNeighbors=10, minSize=(60, 60))
    ]
    assert len(spreads) >= 4
    assert max(spreads) == 0
