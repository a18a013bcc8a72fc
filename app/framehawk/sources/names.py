"""Finds the files of folders and patterns. Imports nothing heavy."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from framehawk.addresses import Spec, is_camera, is_file, is_url, spec_text
from framehawk.addresses.urls import url_stem
from framehawk.bundled import bundled
from framehawk.errors import SourceError
from framehawk.project.finding import classes_in
from framehawk.project.inputs import InputOptions
from framehawk.project.project import Project
from framehawk.project.specs import DEFAULT_PRESET, CascadeSpec, NetworkSpec

IMAGE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".jp2", ".jpeg", ".jpg", ".pbm", ".pgm"}
    | {".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"}
    | {".apng", ".heic", ".heif", ".hif", ".jfi", ".jfif", ".jif", ".jpe", ".mpo", ".pjpeg"}
)
VIDEO_SUFFIXES = frozenset(
    {".264", ".265", ".3gp", ".asf", ".avi", ".dav", ".dv", ".flv", ".gif", ".h264", ".h265", ".hevc"}
    | {".m2ts", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf"}
    | {".nut", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"}
    | {".3g2", ".divx", ".f4v", ".m2v", ".rm", ".rmvb"}
    | {".3gpp", ".amv", ".dvr-ms", ".ivf", ".m1v", ".m2p", ".m2t", ".mj2", ".mod", ".mpe", ".mpv"}
    | {".ogm", ".qt", ".tod", ".trp", ".vro", ".wtv"}
)
RECORDING_URL = re.compile(r"https?://[^?#]*\.(avi|m4v|mkv|mov|mp4|webm)($|[?#])", re.IGNORECASE)
LIVE_SCHEME = re.compile(r"(?:rtsps?|rtmp[est]*|srt|udp|rtp|rist|tcp)://", re.IGNORECASE)
COUNTER = re.compile("%([0-9]{0,2})d")  # as in FFmpeg's frames/%06d.jpg


def stem_of(spec: str) -> str:
    """What `{stem}` stands for in an output's name."""
    if is_file(spec) and _is_folder(spec):
        return Path(spec).resolve().name
    if is_file(spec) and not os.path.lexists(spec) and len(parts := re.split("[%*?[]", Path(spec).name)) > 1:
        return parts[0].strip("_-. ") or Path(spec).parent.resolve().name.strip("*")
    if is_file(spec):
        return Path(spec).stem
    return url_stem(spec) if is_url(spec) else f"camera-{spec}"


def is_recording(spec: str) -> bool:
    """By its name alone: a file, here or on a server."""
    return is_file(spec) or (is_url(spec) and RECORDING_URL.match(spec) is not None)


def is_surely_live(spec: str) -> bool:
    return is_camera(spec) or LIVE_SCHEME.match(spec) is not None


def may_be_live(spec: str) -> bool:
    """Also a web address, unless it ends like a file's name. Only its server can tell."""
    if not spec.lower().startswith(("http://", "https://")):
        return is_surely_live(spec)
    return "?" in spec or not (is_recording(spec) or Path(spec).suffix.lower() in IMAGE_SUFFIXES)


def demo_clip(project: Project) -> Path:
    """The bundled clip that suits the detector."""
    if project.find:
        return (
            bundled("assets")
            / (CascadeSpec if classes_in(project.find) == ["face"] else NetworkSpec).demo_clip
        )
    return bundled("assets") / (project.detectors or DEFAULT_PRESET)[0].demo_clip


def expand(specs: Iterable[Spec]) -> list[str]:
    """Each input once, with folders and patterns replaced by their files in natural order."""
    return list(dict.fromkeys(each for spec in specs for each in _expand(spec_text(spec))))


def pictures_of(spec: str) -> list[str]:
    """Of a folder, a pattern or a name with a counter, in natural order. Anything else has none."""
    found = _counted(spec) if has_counter(spec) else _matches(spec) or []
    return [name for name in found if Path(name).suffix.lower() in IMAGE_SUFFIXES and not _is_folder(name)]


def is_sequence(spec: str, options: InputOptions, if_numbered: bool = False) -> bool:
    """Whether its pictures are one input: on request or, with `if_numbered`, if their names suggest it."""
    if has_counter(spec):
        return True
    is_asked = options.sequence or options.fps
    if options.sequence is False or not (is_asked or if_numbered) or not (pictures := pictures_of(spec)):
        return False
    if videos := [name for name in _matches(spec) or [] if Path(name).suffix.lower() in VIDEO_SUFFIXES]:
        if is_asked:
            raise SourceError(
                f"{spec} holds videos too, such as {videos[0]}. Name its pictures by a pattern in quotes, "
                "such as 'frames/*.jpg'."
            )
        return False
    forms = {(Path(name).parent, re.sub("[0-9]+", "0", Path(name).stem)) for name in pictures}
    return bool(is_asked) or (len(pictures) > 1 and len(forms) == 1 and "0" in forms.pop()[1])


def one_or_all(spec: str, options: InputOptions) -> list[str]:
    """As `expand`, where only one input can be used, so that numbered pictures must be meant as one."""
    return [spec] if is_sequence(spec, options, if_numbered=True) else expand([spec])


def skipped_in(specs: Iterable[Spec]) -> list[str]:
    """What those folders hold and those patterns match, but `expand` leaves out. Folders end in a slash."""
    texts = [spec_text(spec) for spec in specs]
    taken = {os.path.normpath(name) for name in (*texts, *expand(texts))}
    skipped = []
    for spec in texts:
        for name in _matches(spec, hidden=True) or []:
            if os.path.normpath(name) in taken:
                continue
            if not _is_folder(name):
                skipped.append(name)
            elif "**" not in spec:  # which goes into them
                skipped.append(name.rstrip(os.sep) + os.sep)
    return list(dict.fromkeys(skipped))


def _expand(spec: str) -> list[str]:
    if (found := _matches(spec)) is None:
        return [spec]
    suffixes = IMAGE_SUFFIXES | VIDEO_SUFFIXES | {Path(spec).suffix.lower()} - {""}
    files = [name for name in found if Path(name).suffix.lower() in suffixes and Path(name).is_file()]
    if not files:
        raise SourceError(f"There is no video or image in {spec}.")
    return files


def _matches(spec: str, hidden: bool = False) -> list[str] | None:
    """In natural order; `None` if it is neither a folder nor a pattern. `hidden` is for a folder."""
    if not is_file(spec):
        return None
    if _is_folder(spec):
        found = glob.glob(str(Path(glob.escape(spec), "*")), include_hidden=hidden)  # noqa: PTH207 (Path's always gives hidden files)
    elif not os.path.lexists(spec) and re.search(r"[*?[]", spec):
        found = glob.glob(spec, recursive=True)  # noqa: PTH207
    else:
        return None
    return _in_natural_order(found)


def has_counter(spec: str) -> bool:
    return is_file(spec) and len(COUNTER.findall(Path(spec).name)) == 1 and not os.path.lexists(spec)


def _counted(spec: str) -> list[str]:
    path = Path(spec)
    before, width, after = COUNTER.split(path.name)
    fits = re.compile(f"{re.escape(before)}[0-9]{{{int(width or 1)},}}{re.escape(after)}").fullmatch
    return [name for name in _matches(f"{path.parent}{os.sep}") or [] if fits(Path(name).name)]


def _in_natural_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (re.sub("[0-9]+", lambda run: run[0].zfill(20), name), name))


def _is_folder(name: str) -> bool:
    return os.path.isdir(name)  # noqa: PTH112 (Path.is_dir raises on names that are too long)
