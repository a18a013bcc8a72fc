"""A fixture that runs a test with the GPU's video decoder, and with a stand-in for it."""

import sys

import pytest

import stand_in_card
from framehawk import devices
from framehawk.sources import card
from framehawk.sources.card import file, groups


@pytest.fixture(params=["stand-in", pytest.param("gpu", marks=pytest.mark.gpu)])
def decoder(request, monkeypatch, no_thread_is_left):
    """Also makes small clips worth the card's while, and lets the software wait for it."""
    for name in ("reading", "picture"):
        monkeypatch.delitem(sys.modules, f"{card.__name__}.{name}", raising=False)
    if request.param == "stand-in":
        monkeypatch.setitem(sys.modules, "framehawk.devices.nvdec", stand_in_card)
        monkeypatch.setattr(devices, "nvdec", stand_in_card, raising=False)
    card.is_usable.cache_clear()
    from framehawk.sources.card.reading import CardReading

    def patiently(self, stamp, picture, takes_over=CardReading.takes_over):
        with self._changed:
            self._passed = stamp - 1
            while self._changed.wait_for(self._has_news) and self._works:
                if self._works[0].group.stamps[0] >= stamp:
                    break
                self._drop_first()
        return takes_over(self, stamp, picture)

    monkeypatch.setattr(CardReading, "takes_over", patiently)
    monkeypatch.setattr(file, "FEWEST_PIXELS", 0)
    monkeypatch.setattr(groups, "FEWEST_FRAMES", 16)
    yield request.param
    for name in ("reading", "picture"):
        del sys.modules[f"{card.__name__}.{name}"]
    card.is_usable.cache_clear()
