"""Several detectors, and named shapes."""

from PySide6.QtWidgets import QApplication

from framehawk.gui.picture.marks import marks_for


def own_options(project):
    return [(spec.kind, dict(spec.given)) for spec in project.specs]


def test_the_command_lines_detectors_all_run(launch, engines, clip):
    user = launch(clip, cascade=["haarcascade_eye", "lbpcascade_frontalface"], model="person", scale=0.5)
    assert len(user.sees().result.detections) == 3
    assert user.figures.facts[1] == "Cascade + Cascade + Mask R-CNN"
    chooser, editors = user.window.panel.detectors.chooser, user.window.panel.editors
    user.unfold()
    assert chooser.count() == 3
    chooser.activated.emit(1)
    assert (editors["cascade"].currentText(), editors["model"].isVisible()) == ("LBP frontalface", False)
    chooser.activated.emit(2)
    assert (editors["cascade"].isVisible(), editors["model"].isVisible()) == (False, True)


def test_each_detector_has_its_own_options_and_they_are_remembered(launch, engines, clip):
    user = launch(clip)
    user.type_into("scale", "0.5")
    user.window.panel.detectors.add.click()
    user.type_into("scale", "2")
    user.type_into("min_neighbors", "7")
    user.press("1", "M")
    expected = [
        ("cascade", {"scale": 0.525, "largest": True}),
        ("hog", {"scale": 2.1, "min_neighbors": 7, "largest": True}),
    ]
    assert own_options(user.sees().project) == expected
    QApplication.clipboard().clear()
    user.press("Ctrl+Shift+C")
    assert "Save it as a project" in user.window.banner.text
    assert not QApplication.clipboard().text()
    user.leave()

    user = launch(clip)
    assert own_options(user.sees().project) == expected
    assert "Scale: 2.1" in user.window.banner.text
    user.window.panel.detectors.remove.click()
    assert own_options(user.sees().project) == expected[1:]
    assert not user.window.panel.detectors.remove.isEnabled()
    user.leave()
    assert own_options(launch(clip).sees().project) == expected[1:]


def test_names_of_shapes_are_shown_kept_and_copied(launch, engines, clip):
    user = launch(clip, line="gate=150,0,150,240")
    user.pause_at(0)
    user.press("Ctrl+L")
    user.drag(user.canvas, user.on_screen(200, 70), user.on_screen(200, 170))
    user.type_into("zone", "till=0,0,90,0,90,90")
    shown = user.sees()
    assert [line.name for line in shown.result.counts.lines] == ["gate", "line2"]
    captions = " ".join(mark.caption or "" for mark in marks_for(shown, shown.project.layout))
    assert all(name in captions for name in ("gate", "line 2", "till"))
    user.press("Ctrl+Shift+C")
    assert "--line gate=150,0,150,240 --line 200,70,200,170 --zone till=" in QApplication.clipboard().text()
