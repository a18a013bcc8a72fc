"""Seeded damage, and a cap on what reading it may cost. FRAMEHAWK_FUZZ_ROUNDS=5000 makes the tests longer."""

import copy
import json
import os
import random
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

CPU_SECONDS, BYTES = 20, 2**30  # for each round
ODD_VALUES = [
    *(
        True,
        False,
        0,
        1,
        -1,
        3,
        0.5,
        1e-300,
        2**31,
        10**12,
        2**63,
        1e300,
        10**400,
        float("nan"),
        float("inf"),
    ),
    *("", " ", "x", "7", "\0", "\ud800", "é\n", "../x", "~nobody/x", "${", "{stem", "50%", "%s", "x" * 5000),
    *("0001-01-01T00:00", "9999-12-31T23:59:59-23:00", "http://[", None),
    *([], [[]], [None], [0, 0], ["x"], [[1, 2], [3]], {}, {"x": 1}, {"x": {"y": []}}),
]
ODD_WORDS = [
    b"\0" * 4,
    b"\xff" * 4,
    b"\xff\xff\xff\x7f",
    b"\0\0\x80\x7f",
    b"\1\0\0\0",
    b"\x63\0\0\0",
    b"9" * 5000,
]


def rounds(usual):
    return int(os.environ.get("FRAMEHAWK_FUZZ_ROUNDS", usual))


def fuzz(attempt, usual_rounds):
    """Calls `attempt` with each round's chance. What it raises is reported once for each place and kind."""
    if not Path("/proc/self/status").exists():
        pytest.skip("the caps need Linux")
    failures, outcomes = {}, set()
    for seed in range(rounds(usual_rounds)):
        try:
            with _capped():
                outcomes.add(attempt(random.Random(seed)))
        except Exception as error:
            place = pytest.ExceptionInfo.from_exception(error).traceback[-1]
            where = f"{type(error).__name__} at {place.path}:{place.lineno + 1}"
            failures.setdefault(where, f"Round {seed}, {where}: {str(error)!a:.200}")
    if failures:
        pytest.fail("\n".join(failures.values()), pytrace=False)
    return outcomes


def mutated(plain, chance):
    """A copy of nested lists and dicts, in which one value is odd, gone, repeated or taken from elsewhere."""
    holder = [copy.deepcopy(plain)]
    places = list(_places(holder))
    depth = chance.choice([depth for _, _, depth in places] + list(range(4)) * (len(places) // 8))
    parent, key, _ = chance.choice([place for place in places if place[2] == depth] or places)
    roll = chance.random()
    if roll < 0.1 and parent is not holder:
        del parent[key]
    elif roll < 0.15 and isinstance(parent[key], list | str):
        parent[key] = parent[key] * chance.choice([2, 50])
    elif roll < 0.25:
        other, its_key, _ = chance.choice(places)
        parent[key] = copy.deepcopy(other[its_key])
    else:
        parent[key] = copy.deepcopy(chance.choice(ODD_VALUES))
    return holder[0]


def mutated_json(content, chance):
    if chance.random() < 0.15:
        return spoilt(content, chance)
    return json.dumps(mutated(json.loads(content), chance)).encode()


def spoilt(content, chance):
    """Cut short, or with a few other bytes."""
    place = chance.randrange(len(content) + 1)
    match chance.randrange(5):
        case 0:
            return content[:place]
        case 1:
            return content[:place] + chance.choice([*ODD_WORDS, b"[" * 5000]) + content[place:]
        case 2:
            return content[:place] + chance.randbytes(1) + content[place + 1 :]
    place -= place % 4
    return content[:place] + chance.choice(ODD_WORDS)[:4] + content[place + 4 :]


def _places(parent, depth=0):
    for key in parent if isinstance(parent, dict) else range(len(parent)):
        yield parent, key, depth
        if isinstance(parent[key], dict | list):
            yield from _places(parent[key], depth + 1)


@contextmanager
def _capped():
    import resource

    def give_up(*_):
        raise RuntimeError(f"still busy after {CPU_SECONDS} s on the CPU")

    held = int(Path("/proc/self/status").read_text().split("VmData:")[1].split()[0]) * 1024
    limits, handler = resource.getrlimit(resource.RLIMIT_DATA), signal.signal(signal.SIGPROF, give_up)
    resource.setrlimit(resource.RLIMIT_DATA, (held + BYTES, limits[1]))
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        resource.setrlimit(resource.RLIMIT_DATA, limits)
        signal.signal(signal.SIGPROF, handler)
