"""The way into the window. Qt aborts when it cannot start, so this module looks first, without Qt."""

import ctypes
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from framehawk.addresses import is_analysis, is_file
from framehawk.errors import SourceError
from framehawk.project.project import Project

HEADLESS = "run without a window: add --headless or -o FILE"
DISPLAY_VARIABLES = {"wayland": "WAYLAND_DISPLAY", "xcb": "DISPLAY"}


def display_problem() -> str | None:
    """Why no window can open, and the remedy; None if one can."""
    qt = find_spec("PySide6")
    if qt is None or qt.origin is None:
        return f"Qt is not installed. Install PySide6-Essentials, or {HEADLESS}."
    asked = [name.partition(":")[0] for name in os.environ.get("QT_QPA_PLATFORM", "").split(";") if name]
    if sys.platform != "linux" or not set(asked) <= DISPLAY_VARIABLES.keys():
        return None
    platforms = asked or [name for name, variable in DISPLAY_VARIABLES.items() if os.environ.get(variable)]
    plugins = Path(qt.origin).parent / "Qt" / "plugins" / "platforms"
    problem: str | None = f"There is no display. Start from a desktop, or {HEADLESS}."
    for platform in platforms:  # Qt takes the first that works
        if not (problem := _platform_problem(platform, plugins)):
            break
    return problem


def open_window(project: Project, project_file: str | None = None) -> int:
    """Show the window until it is closed, and return the exit status.

    Without a source it plays a demo clip. A bad source file, analysis or cascade that was typed raises,
    as it is best corrected there.
    """
    from framehawk.playback.opening import open_input
    from framehawk.store.database import Store

    source = project.sources[0].source if project.sources and not project_file else ""
    if is_analysis(source):
        with Store.open(Path(source)) as store:
            if not store.description.find_video(source):
                raise SourceError(store.description.missing_video(source))
    elif source and is_file(source) and not Path(source).is_fifo():
        open_input(project).source.close()
    for spec in project.detectors:
        if cascade := spec.given.get("cascade"):
            from framehawk.detectors.cascade.stock import load_cascade

            load_cascade(cascade)

    from framehawk.gui.application import run

    return run(project, project_file)


def _platform_problem(platform: str, plugins: Path) -> str | None:
    if missing := _missing_libraries(sorted(plugins.glob(f"libq{platform}*.so"))):
        packages = " ".join(map(_debian_package, missing))
        return (
            f"The window needs system libraries that are missing: {', '.join(missing)}.\n"
            f"Install them (Debian and Ubuntu: sudo apt install {packages}), or {HEADLESS}."
        )
    if _x_answers() if platform == "xcb" else _wayland_socket().exists():
        return None
    variable = DISPLAY_VARIABLES[platform]
    return f"There is no display at {variable}={os.environ.get(variable, '')}. Correct it, or {HEADLESS}."


def _missing_libraries(files: list[Path]) -> list[str]:
    """All of them: the loader would name only the first, and Qt blames libxcb-cursor for any."""
    if not shutil.which("ldd"):
        return []
    listing = subprocess.run(["ldd", *files], capture_output=True, text=True, errors="replace").stdout
    return sorted(set(re.findall(r"(\S+) => not found", listing)))


def _debian_package(library: str) -> str:
    """By Debian's naming rule: libxcb-icccm.so.4 is in libxcb-icccm4, libdbus-1.so.3 in libdbus-1-3."""
    name, _, version = library.lower().partition(".so.")
    if name in ("libglib-2.0", "libgthread-2.0"):
        return "libglib2.0-0"
    return f"{name}-{version}" if name[-1].isdigit() else name + version


def _x_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # The connection stays open: a server whose last client leaves resets, and would refuse Qt.
    return not xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None)))


def _wayland_socket() -> Path:
    return Path(os.environ.get("XDG_RUNTIME_DIR", ""), os.environ.get("WAYLAND_DISPLAY", "wayland-0"))
