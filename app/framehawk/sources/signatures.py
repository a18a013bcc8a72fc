"""What a local file's own bytes tell about it, and FFmpeg does not."""

from pathlib import Path

from av.container import InputContainer

TS_PACKET = 188  # bytes
TS_SEARCHED = 4096  # packets
TS_LAST_COUNT = 15
TS_PROGRAM_TABLE = 0
# Cluster, Cues, Tags, SeekHead, Chapters, Attachments
MATROSKA_SECTIONS = tuple(
    map(bytes.fromhex, ("1f43b675", "1c53bb6b", "1254c367", "114d9b74", "1043a770", "1941a469"))
)
HEADERS = {"matroska": bytes.fromhex("1a45dfa3"), "flv": b"FLV\x01"}
HEADER_SEARCHED = 2**20  # bytes
MATROSKA_SLACK = 96  # bytes of a block's own that FFmpeg does not count, or counts twice


def declared_avi_size(container: InputContainer) -> int:
    declared = int.from_bytes(_read(container, 4, 4), "little")
    return 0 if declared == 0xFFFFFFFF else declared  # a writer that could not seek back


def starts_transport_stream(container: InputContainer, position: int) -> bool:
    """Whether a writer began anew at this packet: its counter and the program table's start again."""
    start = position - min(position // TS_PACKET, TS_SEARCHED) * TS_PACKET
    data = _read(container, start, position + TS_PACKET - start)
    counts: dict[int, list[int]] = {}
    stream = None
    for at in range(0, len(data) - 3, TS_PACKET):
        stream = int.from_bytes(data[at + 1 : at + 3]) & 0x1FFF
        counts.setdefault(stream, []).append(data[at + 3] & 0xF)
    if stream is None or TS_PROGRAM_TABLE not in counts:
        return False
    both = counts[stream], counts[TS_PROGRAM_TABLE]
    return all(each[-1] == 0 for each in both) and any(
        each[-2:-1] not in ([], [TS_LAST_COUNT]) for each in both
    )


def starts_file(container: InputContainer, format_name: str, start: int, end: int) -> bool:
    """Whether the header of another Matroska or FLV file lies between these bytes."""
    return HEADERS[format_name] in _read(container, start, min(max(end - start, 0), HEADER_SEARCHED))


def has_unread_blocks(container: InputContainer, reached: int) -> bool:
    """Whether something other than a new section follows the last block read from a Matroska file."""
    data = _read(container, max(reached - MATROSKA_SLACK, 0), 2 * MATROSKA_SLACK)
    return len(data) == 2 * MATROSKA_SLACK and not any(section in data for section in MATROSKA_SECTIONS)


def ends_gif(data: bytes) -> bool:
    """Whether a GIF's last packet holds the trailer, which other bytes may follow."""
    at = 0
    while at < len(data):
        if data[at] == ord(";"):
            return True
        if data.startswith(b"GIF8", at):
            at += 13 + _palette_size(data[at + 10 : at + 11])
            continue
        if data[at] == ord(","):
            at += 11 + _palette_size(data[at + 9 : at + 10])
        elif data[at] == ord("!"):
            at += 2
        else:
            return False
        while at < len(data) and data[at]:
            at += 1 + data[at]
        at += 1
    return False


def _palette_size(flags: bytes) -> int:
    return 6 << (flags[0] & 7) if flags and flags[0] & 0x80 else 0


def _read(container: InputContainer, start: int, size: int) -> bytes:
    """Nothing, from a server or a pipe."""
    path = Path(container.name.removeprefix("file:"))
    if not container.name.startswith("file:") or not path.is_file():
        return b""
    with path.open("rb") as file:
        file.seek(start)
        return file.read(size)
