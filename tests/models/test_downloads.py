import hashlib
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import pytest

import framehawk
from framehawk.bundled import bundled
from framehawk.cli.main import main
from framehawk.cli.model import main as model_main
from framehawk.detectors.neural import downloads, named
from framehawk.detectors.neural.files import is_here, locate
from framehawk.errors import ModelError, ModelUnavailableError
from framehawk.project.catalogue import CATALOGUE
from framehawk.project.specs import NetworkSpec

CONTENT = bytes(range(256)) * 1000
both_origins = pytest.mark.parametrize("name", ["yolox-nano", "coco"])


def kept_files():
    files = [path for folder in ("cache", "hub") for path in Path(folder).rglob("*") if path.is_file()]
    return [path for path in files if path.stat().st_size > 1000]


@both_origins
def test_a_model_is_fetched_once_and_then_works_offline(name, server, publish, capsys):
    path = publish(name, CONTENT)
    spec = NetworkSpec(model=name)
    assert not is_here(spec)
    assert not server.requests
    with ThreadPoolExecutor(3) as pool:
        (found,) = set(pool.map(locate, [spec] * 3))
    assert found.read_bytes() == CONTENT
    assert server.downloads == [path]
    assert not [agent for *_, agent in server.requests if "torch" in agent]  # nothing about the machine
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert err.startswith(f"Downloading {name} ")
    server.requests.clear()
    assert is_here(spec)
    assert locate(spec) == locate(spec.changed(offline=True)) == found
    assert not server.requests


@both_origins
def test_a_wrong_download_is_not_used_and_the_next_one_is(name, server, publish):
    path = publish(name, CONTENT)
    server.files[path] = CONTENT[::-1]
    with pytest.raises(ModelUnavailableError, match="wrong sha256"):
        locate(NetworkSpec(model=name))
    assert not is_here(NetworkSpec(model=name))
    server.files[path] = CONTENT
    assert locate(NetworkSpec(model=name)).read_bytes() == CONTENT


@both_origins
def test_a_damaged_cache_is_filled_again(name, publish):
    publish(name, CONTENT)
    locate(NetworkSpec(model=name)).write_bytes(CONTENT[:100])
    assert locate(NetworkSpec(model=name)).read_bytes() == CONTENT


@both_origins
@pytest.mark.parametrize("trouble", ["offline", "closed", "silent", "gone"])
def test_the_error_names_the_file_its_address_and_its_place(name, trouble, server, monkeypatch):
    if trouble == "closed":
        server.stop()
    if trouble == "silent":
        server.may_answer.clear()
        monkeypatch.setattr(downloads, "ANSWER_SECONDS", 0.1)
    with pytest.raises(ModelUnavailableError) as caught:
        locate(NetworkSpec(model=name, models_dir="mine", offline=trouble == "offline"))
    assert f"Download {CATALOGUE[name].file} from {server.url}/" in str(caught.value)
    assert f"/{CATALOGUE[name].file} and put it in mine," in str(caught.value)
    assert trouble != "offline" or not server.requests


def test_a_broken_connection_leaves_nothing(server, publish):
    publish("yunet", CONTENT)
    server.breaks = True
    with pytest.raises(ModelUnavailableError, match="connection failed"):
        locate(NetworkSpec(model="yunet"))
    assert not kept_files()


@both_origins
def test_progress_is_reported_and_can_cancel(name, server, publish, capsys):
    publish(name, CONTENT)
    server.may_finish.clear()

    def cancel(done, total):
        if total:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        locate(NetworkSpec(model=name), progress=cancel)
    assert not is_here(NetworkSpec(model=name))
    server.release()
    seen = Mock()
    assert locate(NetworkSpec(model=name), progress=seen).read_bytes() == CONTENT
    assert seen.call_args.args[1] == len(CONTENT)
    assert capsys.readouterr() == ("", "")


def test_the_users_folders_come_first_and_are_hashed_once(server, publish, monkeypatch):
    publish("plates", CONTENT)
    for folder in ("option", "variable"):
        Path(folder).mkdir()
        Path(folder, CATALOGUE["plates"].file).write_bytes(CONTENT)
    monkeypatch.setenv("FRAMEHAWK_MODELS", "variable")
    monkeypatch.setattr(hashlib, "file_digest", hashing := Mock(wraps=hashlib.file_digest))
    for _ in range(2):
        assert locate(NetworkSpec(model="plates", models_dir="option")).parent.name == "option"
        assert locate(NetworkSpec(model="plates", models_dir="absent")).parent.name == "variable"
    assert (hashing.call_count, server.requests) == (2, [])


def test_a_wrong_file_of_the_users_is_named_and_kept(server, publish):
    publish("plates", CONTENT)
    Path(own := CATALOGUE["plates"].file).write_bytes(b"mine")
    with pytest.raises(ModelError, match=f"{own} is not the file of plates") as caught:
        locate(NetworkSpec(model="plates", models_dir="."))
    assert not isinstance(caught.value, ModelUnavailableError)
    assert model_main(["fetch", "plates", "-o", "."]) == 1
    assert Path(own).read_bytes() == b"mine"


@pytest.mark.parametrize("name", ["yolox-nano", "yunet", "yunet-s", "plates"])
def test_the_catalogue_describes_the_real_files(name):
    path = Path(os.environ.get("FRAMEHAWK_MODELS", ""), CATALOGUE[name].file)
    if not path.is_file():
        pytest.skip(f"FRAMEHAWK_MODELS has no {path.name}")
    assert locate(NetworkSpec(model=name, offline=True)) == path
    assert path.stat().st_size == CATALOGUE[name].size


@pytest.mark.parametrize("model", ["./plates", Path("plates"), "hf:owner/name", "detr"])
def test_a_project_file_keeps_names_and_files_apart(model, server):
    Path("plates").touch()
    Path("elsewhere").mkdir()
    project = framehawk.Project.of("a.mp4", model=model)
    expected = "./plates" if isinstance(model, Path) else model
    assert project.specs[0].model == expected
    for file in ("a.toml", "elsewhere/a.toml"):
        project.save(file)
        assert framehawk.Project.load(file).specs[0].model == expected
    assert locate(NetworkSpec(model="./plates")) == Path("plates")


def test_fetch_prepares_a_folder_for_another_machine(server, publish, capsys):
    publish("yunet", CONTENT)
    publish("yunet-s", CONTENT[:500])
    assert model_main(["fetch", "-o", "usb/models"]) == 1
    assert (
        "Could not fetch 6 models: yolox-nano, yolox-tiny, yolox-s, detr, coco, plates."
        in capsys.readouterr().err
    )
    assert set(Path("usb/models").iterdir()) == {
        Path("usb/models", CATALOGUE[name].file) for name in ("yunet", "yunet-s")
    }
    shutil.rmtree("cache")
    shutil.rmtree("hub")
    server.requests.clear()
    assert model_main(["fetch", "yunet", "yunet-s", "person", "-o", "usb/models"]) == 0
    capsys.readouterr()
    assert model_main(["list", "--models-dir", "usb/models"]) == 0
    rows = {line.partition(" ")[0]: " ".join(line.split()) for line in capsys.readouterr().out.splitlines()}
    assert rows["yunet"] == f"yunet face 0.3 MB Apache-2.0 yes, in {Path('usb/models')}"
    assert rows["detr"] == "detr COCO's 80 166.6 MB Apache-2.0 no"
    assert not server.requests
    assert model_main(["fetch", "usb"]) == 2


def test_where_a_model_came_from_does_not_make_another_detector(server, publish, capsys):
    publish("coco", (bundled("models") / "person-int8.onnx").read_bytes())
    shutil.copy(bundled("assets") / "pedestrians.avi", "a.avi")
    run = [
        "a.avi",
        "--model",
        "coco",
        "--device",
        "cpu",
        "--frames",
        "1",
        "-o",
        "out/{stem}.jsonl",
        "-o",
        "out/{stem}.hawk",
    ]
    assert main([*run, "--offline"]) == 1
    assert not server.requests
    assert model_main(["fetch", "coco", "--models-dir", "mine"]) == 0
    shutil.rmtree("hub")
    assert main([*run, "--offline", "--models-dir", "mine"]) == 0
    assert b"mine" not in Path("out/a.hawk").read_bytes()
    written = Path("out/a.jsonl").stat().st_mtime_ns
    Path("mine").rename("moved")
    assert main([*run, "--resume", "--models-dir", "moved"]) == 0
    assert Path("out/a.jsonl").stat().st_mtime_ns == written
    assert main(["out/a.hawk", "--offline", "--models-dir", "absent", "-o", "again.jsonl"]) == 0
    assert framehawk.Detector(model="coco", models_dir="moved", offline=True, device="cpu").class_names
    assert len(server.downloads) == 1


def test_offline_is_never_refused_for_having_no_effect():
    project = framehawk.Project.of("a.mp4", offline=True, models_dir="mine").without_idle(refuse=True)
    added = project.with_own(1, NetworkSpec(model="detr")).specs[1]
    assert (added.offline, added.models_dir) == (True, "mine")


def test_a_run_downloads_on_the_thread_that_ctrl_c_reaches(server, monkeypatch):
    threads = []

    def interrupted(*_):
        threads.append(threading.current_thread())
        raise KeyboardInterrupt

    monkeypatch.setattr(named, "watched", interrupted)
    assert main([str(bundled("assets") / "faces.avi"), "--model", "yunet", "-o", "a.jsonl"]) == 130
    assert threads == [threading.main_thread()]
    assert not Path("a.jsonl").exists()
