"""A project that is saved again keeps its comments."""

import random
import re
import tomllib

from framehawk.project.project import Project

SHOP = """# My shop
version = 1

# The door
[[sources]]
path = "door #1.mp4"  # north
line.gate = [150, 0, 150, 240]  # in is left
start = 3

# The till
[[sources]]
path = "till.mp4"
[sources.zone]
# the queue
queue = [
  0, 0,  # the first corner
  9, 0, 9, 9,
]

[input]  # for both
cover = {screen = [0, 0, 90, 90]}  # private
# The end
"""
COMMENTS = sorted(re.findall("# .*", SHOP))


def test_comments_stay_with_their_keys(tmp_path):
    (path := tmp_path / "shop.toml").write_text(SHOP)
    Project.load(path).changed(track=True).save(path, force=True, like=str(path))
    text = path.read_text()
    assert text.startswith("# My shop\nversion = 1\n")
    for part in "# The till\n[[sources]]\n", "240]  # in is left\n", "corner\nqueue = ", "cover]  # private":
        assert part in text


def test_no_comment_is_lost_and_no_value_changed(tmp_path):
    path, plain = tmp_path / "shop.toml", tmp_path / "plain.toml"
    changes = {"line": "a=1,2,3,4", "zone": None, "cover": None, "start": None, "track": True, "scale": 2}
    for seed in range(20):
        path.write_text(SHOP)
        for name in random.Random(seed).sample(list(changes), 3):
            project = Project.load(path).changed(**{name: changes[name]})
            project.save(path, force=True, like=str(path))
            project.save(plain, force=True)
            assert tomllib.loads(path.read_text()) == tomllib.loads(plain.read_text())
            assert sorted(re.findall("# .*", path.read_text())) == COMMENTS


def test_a_file_that_was_spoilt_meanwhile_does_not_stop_the_saving(tmp_path):
    (path := tmp_path / "shop.toml").write_text("[[[")
    Project.of(track=True).save(path, force=True, like=str(path))
    assert Project.load(path).analysis.track
