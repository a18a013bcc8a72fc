"""Keeps tests of `--find` away from the makers' servers and from the user's own models."""

from dataclasses import replace

from framehawk.project.catalogue import BUNDLED, CATALOGUE


def empty_machine(monkeypatch, folder):
    monkeypatch.delenv("FRAMEHAWK_MODELS", raising=False)
    monkeypatch.setattr("framehawk.detectors.neural.downloads.user_cache_path", lambda *_: folder / "cache")
    monkeypatch.setattr("framehawk.detectors.hub.cached", lambda *_: None)


def serve_all_from(monkeypatch, url):
    for name, entry in CATALOGUE.items():
        if entry.origin != BUNDLED:
            monkeypatch.setitem(CATALOGUE, name, replace(entry, origin=f"{url}/"))
