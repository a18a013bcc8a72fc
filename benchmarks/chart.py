"""Draws the speed-ups that `everything.py` kept, a panel for each file. Needs matplotlib.

python benchmarks/chart.py docs/performance.png cpu.json gpu.json
"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.ticker import LogLocator, NullLocator
from rows import FILE_INTERFACES

picture, *runs = sys.argv[1:]
figure, panels = plt.subplots(1, len(runs), figsize=(7 * len(runs), 6), squeeze=False)
for panel, path in zip(panels[0], runs, strict=True):
    run = json.loads(Path(path).read_text())
    rows = [row for row in run["rows"] if {"rival", *FILE_INTERFACES} <= row["rates"].keys()]
    for place, name in enumerate(FILE_INTERFACES):
        heights = [number + (place - 1) * 0.27 for number in range(len(rows))]
        panel.barh(heights, [row["rates"][name] / row["rates"]["rival"] for row in rows], 0.27, label=name)
    panel.set_yticks(range(len(rows)), [f"{row['work'].replace('`', '')}, {row['size']}" for row in rows])
    panel.set(title=run["hardware"], xlabel="Times the rival's frame rate")
    panel.set_xscale("log")
    panel.set_xlim(left=0.5)
    panel.xaxis.set_minor_locator(NullLocator())
    panel.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}")
    panel.set_ylim(len(rows) - 0.4, -0.6)
    panel.axvline(1, color="black", linewidth=0.8)
    panel.spines[["top", "right"]].set_visible(False)
figure.legend(*panel.get_legend_handles_labels(), loc="lower center", ncols=3, frameon=False)
figure.tight_layout(rect=(0, 0.04, 1, 1))
figure.savefig(picture, dpi=90)
