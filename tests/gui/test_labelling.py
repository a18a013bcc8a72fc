"""Fewer frames, sequences of pictures and data sets, in the window."""

import cv2

from gui.stand_ins import FRAMES, number_in, numbered_image


def test_every_applies_to_playing_and_to_an_exported_data_set(user, tmp_path):
    user.type_into("every", "10")
    user.pause_at(0)
    shown = set()
    user.session.pictured.connect(lambda: shown.add(user.session.scene.display.frame.index))
    user.session.transport.loop = False
    user.session.player.set_fast(True)
    user.session.transport.play()
    user.until(lambda: FRAMES - 10 in shown)
    assert shown <= set(range(0, FRAMES, 10))
    assert user.pause_at(13).frame.index == 13
    assert f"Exported {FRAMES // 10} frames" in user.export(tmp_path / "set" / "data.yaml")
    pictures = sorted(tmp_path.glob("set/images/*/*.jpg"), key=lambda path: path.name)
    assert [number_in(cv2.imread(str(path))) for path in pictures] == list(range(0, FRAMES, 10))


def test_numbered_pictures_play_seek_and_are_reviewed(launch, engines, tmp_path):
    (folder := tmp_path / "frames").mkdir()
    for number in range(12):
        cv2.imwrite(str(folder / f"{number}.png"), numbered_image(number))
    user = launch(folder, fps=20, every=2)
    frame = user.pause_at(10).frame
    assert (number_in(frame.image), frame.time) == (10, 0.5)
    assert "Exported 6 frames" in user.export(tmp_path / "a.hawk")
    reviewer = launch(tmp_path / "a.hawk")
    shown = reviewer.pause_at(4)
    assert (shown.is_recalled, shown.frame.time, shown.project.input.every) == (True, 0.2, 2)
