"""The share of the people in a COCO-format data set that `--anonymize` covers.

    python benchmarks/anonymize_coverage.py ANNOTATIONS.json IMAGE_FOLDER

A person counts as covered when 99% of their mask is. These are single pictures, so nothing is
gained from neighbouring frames, as it is in a video.
"""

import argparse
from pathlib import Path

import numpy as np
from pycocotools.coco import COCO

import framehawk

ENOUGH = 0.99
HEIGHTS = {"all": 0, "a tenth of the picture's height or more": 0.1, "a quarter or more": 0.25}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("annotations")
    parser.add_argument("folder", type=Path)
    asked = parser.parse_args()
    coco = COCO(asked.annotations)
    images = list(coco.imgs.values())
    paths = [asked.folder / image["file_name"] for image in images]
    people, hidden_shares = [], []
    for image, result in zip(images, framehawk.run(paths, anonymize=True), strict=True):
        hidden = np.zeros((image["height"], image["width"]), bool)
        for left, top, right, bottom in result.record.covers:
            hidden[top:bottom, left:right] = True
        hidden_shares.append(hidden.mean())
        for person in coco.imgToAnns[image["id"]]:
            if not person["iscrowd"] and (mask := coco.annToMask(person) > 0).any():
                people.append((person["bbox"][3] / image["height"], hidden[mask].mean() >= ENOUGH))
    heights, covered = np.transpose(people)
    for title, least in HEIGHTS.items():
        chosen = covered[heights >= least]
        print(f"People, {title}: {chosen.sum():.0f} of {len(chosen)} covered ({chosen.mean():.1%})")
    print(f"Covers take {np.mean(hidden_shares):.0%} of a picture on average.")


if __name__ == "__main__":
    main()
