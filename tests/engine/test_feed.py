import gc
import json
import time
from itertools import count, islice

import pytest

import framehawk
from clips import counting, number_of, read_clip, write_clip
from framehawk.errors import SourceError
from framehawk.sources.video import VideoFile
from servers import http_server, send_mjpeg, wait_until

pytestmark = [pytest.mark.filterwarnings("error::UserWarning"), pytest.mark.usefixtures("no_thread_is_left")]


@pytest.mark.parametrize("options", [{"batch": 5}, {"anonymize": True, "detector": "cascade"}])
def test_a_read_error_loses_no_frame_that_was_held_back(clip, monkeypatch, options):
    read = VideoFile.frames

    def fail_after_seven(source):
        yield from islice(read(source), 7)
        raise SourceError("The disk is gone.")

    monkeypatch.setattr(VideoFile, "frames", fail_after_seven)
    indices = []
    with pytest.raises(SourceError, match="disk is gone"):
        indices.extend(each.frame.index for each in framehawk.run(clip, **options))
    assert indices == list(range(7))


def test_a_batch_never_mixes_sizes(tmp_path):
    parts = [
        write_clip(tmp_path / "part.ts", counting(5, size)).read_bytes() for size in ((64, 48), (96, 64))
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    sizes = [
        each.record.size_wh for each in framehawk.run(tmp_path / "joined.ts", batch=4, normalize="stretch")
    ]
    assert sizes == [(64, 48)] * 5 + [(96, 64)] * 5


def test_an_abandoned_run_reads_little_and_finishes_its_outputs(clip, tmp_path, before_detecting):
    detected = []
    before_detecting(detected.extend)
    results = framehawk.run(clip, device="cpu", output=[tmp_path / "a.json", tmp_path / "a.mp4"])
    assert len(list(islice(results, 3))) == 3
    time.sleep(0.1)
    del results
    gc.collect()
    assert len(detected) <= 6
    assert (
        len(json.loads((tmp_path / "a.json").read_text())["images"])
        == len(read_clip(tmp_path / "a.mp4")[0])
        == 3
    )


def test_a_slow_detector_on_a_live_source_takes_only_fresh_frames(clip, before_detecting):
    list(framehawk.run(clip, frames=1, device="cpu"))
    sent = []

    def numbers():
        for number in count():
            sent.append(number)
            yield number

    def take_six_frames_time(_):
        begun = len(sent)
        wait_until(lambda: len(sent) >= begun + 6)

    before_detecting(take_six_frames_time)
    with http_server(lambda request, closing: send_mjpeg(request, closing, numbers())) as url:
        behind = [
            (sent[-1] - number_of(each.frame.image)) % 256
            for each in framehawk.run(url, frames=5, device="cpu")
        ]
    assert min(behind[2:]) < 15  # half a second's frames; a queue would add six for every result
