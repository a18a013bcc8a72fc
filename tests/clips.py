"""Makes small videos for tests. Each frame shows its own number as a row of eight bars."""

from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np

from footage import FACES, bgr_frame

SOUND_RATE = 48_000


def numbered(number, size_wh=(64, 48)):
    bits = np.unpackbits(np.uint8([number]))[None] * np.uint8(255)
    return cv2.cvtColor(cv2.resize(bits, size_wh, interpolation=cv2.INTER_NEAREST), cv2.COLOR_GRAY2BGR)


def number_of(image):
    bars = cv2.resize(image[..., 1], (8, 1), interpolation=cv2.INTER_AREA)
    return int(np.packbits(bars[0] > 128)[0])


def counting(count, size_wh=(64, 48)):
    return [numbered(number, size_wh) for number in range(count)]


@cache
def portraits():
    """160x120, with two faces."""
    return cv2.resize(bgr_frame(FACES), (160, 120), interpolation=cv2.INTER_AREA)


def drifting_portraits(count):
    return [np.roll(portraits(), index % 8, axis=0) for index in range(count)]


def write_clip(
    path,
    images,
    codec="libx264",
    pix_fmt="yuv420p",
    fps=25,
    times=None,
    options=None,
    muxing=None,
    prepare=None,
    beep_at=None,
    sound_form=(SOUND_RATE, "mono"),
):
    """`prepare(stream)` may tag the video. With `beep_at` there is sound: silence, and a short tone then."""
    tick = Fraction(1, 1000) if times and codec != "mpeg2video" else 1 / Fraction(fps)
    with av.open(f"file:{path}", "w", container_options=muxing or {}) as container:
        stream = container.add_stream(codec, Fraction(fps), options=dict(options or {}), time_base=tick)
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        stream.codec_context.pix_fmt, stream.codec_context.thread_count = pix_fmt, 1
        if prepare:
            prepare(stream)
        if beep_at is not None:
            first = times[0] if times else 0
            _write_beep(
                container, first, (times[-1] - first if times else len(images) / fps), beep_at, *sound_form
            )
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, "bgr24" if image.ndim == 3 else "gray16le")
            frame = frame.reformat(format=pix_fmt, dst_color_range=stream.codec_context.color_range)
            frame.pts, frame.time_base = round(times[index] / tick) if times else index, tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def _write_beep(container, start, seconds, beep_at, rate, layout):
    codecs = {"mp4": "aac", "mpegts": "aac", "flv": "aac", "mpeg": "mp2"}
    stream = container.add_stream(codecs.get(container.format.name, "pcm_s16le"), rate, layout=layout)
    moments = np.arange(round(seconds * rate)) / rate
    wave = 0.8 * np.sin(6000 * moments) * ((moments >= beep_at) & (moments < beep_at + 0.1))
    wave = np.tile(wave.astype(np.float32), (av.AudioLayout(layout).nb_channels, 1))
    for first in range(0, len(moments), 1024):
        frame = av.AudioFrame.from_ndarray(wave[:, first : first + 1024].copy(), "fltp", layout)
        frame.rate, frame.time_base = rate, Fraction(1, rate)
        frame.pts = first + round(start * rate)
        container.mux(stream.encode(frame))
    container.mux(stream.encode(None))


def beep_times(path):
    """When each beep begins, in seconds from the first video frame."""
    with av.open(path) as container:
        loud = np.concatenate(
            [
                frame.time + np.flatnonzero(np.abs(frame.to_ndarray()[0]) > 0.3) / frame.rate
                for frame in container.decode(audio=0)
            ]
        )
    first_frame = read_clip(path)[0][0] if path.suffix != ".avi" else 0
    return (loud[np.diff(loud, prepend=-1) > 0.05] - first_frame).tolist()


def frame_times(path):
    """Of a video without B-frames. An AVI's are its packets', as FFmpeg only guesses at its frames'."""
    with av.open(path) as container:
        return [float(packet.dts * packet.time_base) for packet in container.demux(video=0) if packet.size]


def read_clip(path):
    """Times and BGR images, by PyAV alone."""
    with av.open(f"file:{path}") as container:
        frames = list(container.decode(video=0))
        return [frame.time for frame in frames], [frame.to_ndarray(format="bgr24") for frame in frames]
