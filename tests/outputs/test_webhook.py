import base64
import json
import threading
from contextlib import closing

import pytest

import framehawk
from clips import drifting_portraits, write_clip
from framehawk import Project
from framehawk.cli.main import main
from framehawk.errors import UsageError
from framehawk.outputs.webhook import Webhook
from servers import PASSWORD, Receiver, http_server, make_certificate, wait_until

TOKEN = "Zq7Xk2mV9pLw4RtB8nYc"


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr("framehawk.outputs.webhook.RETRY_PAUSES", (0.01, 0.01, 0.01))


@pytest.fixture
def clip(tmp_path):
    return str(write_clip(tmp_path / "faces.mp4", drifting_portraits(24)))


def posted(url, events):
    with closing(Webhook(url)) as webhook:
        webhook.post({"number": number} for number in range(events))
    return webhook.warnings


def test_it_gets_the_rows_of_the_events_file(clip, tmp_path, capsys):
    events = tmp_path / "events.jsonl"
    with http_server(receiver := Receiver()) as url:
        words = [f"--webhook={url}?key={TOKEN}", f"--events={events}", f"-o{tmp_path}/a.hawk"]
        assert main([clip, "--zone=0,0,160,0,160,120,0,120", "--device=cpu", *words]) == 0
    rows = [json.loads(line) for line in events.read_text().splitlines()]
    assert {"visit", "appearance"} <= {row["kind"] for row in rows}
    assert sorted(map(json.dumps, receiver.bodies)) == sorted(map(json.dumps, rows))
    request = receiver.requests[0]
    assert (request.command, request.path) == ("POST", f"/video?key={TOKEN}")
    assert request.headers["Content-Type"] == "application/json"
    assert base64.b64decode(request.headers["Authorization"].split()[1]).decode() == f"admin:{PASSWORD}"
    written = (
        b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
        + "".join(capsys.readouterr()).encode()
    )
    assert PASSWORD.encode() not in written
    assert TOKEN.encode() not in written


@pytest.mark.parametrize(
    ("statuses", "numbers", "warning"),
    [
        ((503, 429), [0, 0, 0, 1], None),
        ((500,) * 4, [0, 0, 0, 0, 1], "status 500"),
        ((404,), [0, 1], "status 404"),
        ((302,), [0, 1], "status 302"),
    ],
)
def test_retries_are_bounded_and_keep_the_order(statuses, numbers, warning):
    with http_server(receiver := Receiver(*statuses)) as url:
        warnings = posted(url, 2)
    assert [body["number"] for body in receiver.bodies] == numbers
    assert [
        f"1 of 2 events did not reach the webhook at {url.split('@')[1].split('/')[0]}" in each
        for each in warnings
    ] == ([True] if warning else [])
    assert not warning or warning in warnings[0]


def test_a_server_that_never_answers_costs_no_frame(clip, monkeypatch):
    monkeypatch.setattr("framehawk.outputs.webhook.TIMEOUT", 0.1)
    with (
        http_server(lambda _, closing: closing.wait()) as url,
        pytest.warns(UserWarning, match="did not reach"),
    ):
        assert len(list(framehawk.run(clip, webhook=url, device="cpu"))) == 24


def test_the_oldest_events_give_way_when_too_many_wait(monkeypatch):
    monkeypatch.setattr("framehawk.outputs.webhook.MOST_WAITING", 3)
    receiver, asked, may_answer = Receiver(), threading.Event(), threading.Event()
    with http_server(lambda *given: (asked.set(), may_answer.wait(), receiver(*given))) as url:
        with closing(Webhook(url)) as webhook:
            webhook.post([{"number": 0}])
            wait_until(asked.is_set)
            webhook.post({"number": number} for number in range(1, 10))
            may_answer.set()
        assert [body["number"] for body in receiver.bodies] == [0, 7, 8, 9]
    assert webhook.warnings[0].startswith("6 of 10 events")


def test_the_certificate_is_verified(tmp_path, monkeypatch):
    certificate = make_certificate(tmp_path / "own.pem", "hook", alternative="IP:127.0.0.1")
    with http_server(receiver := Receiver(), certificate) as url:
        assert "certificate" in posted(url, 1)[0]
        assert not receiver.bodies
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert not posted(url, 1)


def test_its_secrets_are_never_shown_or_saved(clip, tmp_path, capsys, monkeypatch):
    saved = tmp_path / "a.toml"
    with http_server(receiver := Receiver()) as url:
        address = f"{url}/webhook/banana?token={TOKEN}"
        for words in [f"--save-project={saved}"], ["--print-command"], ["--window"]:
            main([clip, "--webhook", address, *words])
        assert main([clip, "--webhook", address.replace("http:", "ftp:")]) == 2
        assert main([str(saved)]) == 2  # the variables are not set
        shown = "".join([*capsys.readouterr(), saved.read_text(), repr(Project.of(webhook=address))])
        assert not [secret for secret in (PASSWORD, TOKEN, "banana") if secret in shown]
        for name, value in {
            "USER": "admin",
            "PASSWORD": PASSWORD,
            "TOKEN": "banana",
            "TOKEN_2": TOKEN,
        }.items():
            monkeypatch.setenv(f"FRAMEHAWK_{name}", value)
        assert main([str(saved), "--device=cpu"]) == 0
    assert receiver.requests[0].path == f"/video/webhook/banana?token={TOKEN}"


@pytest.mark.parametrize("address", ["example.org/events", "file:///tmp/events", "https://", "", 3])
def test_anything_but_a_web_address_is_refused(address):
    with pytest.raises(UsageError, match="--webhook takes"):
        Project.of(webhook=address)
