"""Long H.264 files for the benchmarks."""

import av


def write_looped(path, frames, size_wh, repeats, bit_rate=None, gop=250):
    """The same stretch of packets again and again, as encoding all of them would take minutes."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=30, options={"preset": "veryfast", "g": str(gop)})
        stream.codec_context.width, stream.codec_context.height = size_wh
        if bit_rate:
            stream.codec_context.bit_rate = bit_rate
        packets = []
        for index, frame in enumerate(frames):
            planes = frame.to_ndarray(width=size_wh[0], height=size_wh[1], format="yuv420p")
            sized = av.VideoFrame.from_ndarray(planes, "yuv420p")
            sized.pts = index
            packets += stream.encode(sized)
        packets += stream.encode()
        for shift in range(0, repeats * len(packets), len(packets)):
            for original in packets:
                packet = av.Packet(bytes(original))
                packet.stream, packet.time_base = stream, original.time_base
                packet.is_keyframe = original.is_keyframe
                packet.pts, packet.dts = original.pts + shift, original.dts + shift
                container.mux(packet)
