"""Whether labels suffer when rooms are part of a building, or are scanned densely. The scans are as for `ablation`."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import resources
from annotator.io import find_scans, read_scan
from ml import pipeline
from ml.geometry.level import upright
from tests.benchmarks.ablation import CLASSES, SEEDS, Variant, clicks_at, one_each, score
from tests.benchmarks.inputs import Room

WALL, STOREY = 0.15, 3.5


def building(scans, storeys, turn):
    """The rooms in rows of about 20 m, as one scan that is turned by `turn` radians."""
    parts, first_id = [], 0
    for storey in range(storeys):
        corner, depth = np.array([0, 0, storey * STOREY]), 0
        for scan in scans[storey::storeys]:
            xyz = upright(scan.xyz.astype("f4"))[0]
            xyz[:, :2] -= xyz[:, :2].min(axis=0)
            if corner[0] > 18:
                corner, depth = np.array([0, corner[1] + depth + WALL, corner[2]]), 0
            instance = scan.fields["instance"].astype(int)
            parts.append((xyz + corner, scan.rgb, scan.fields["label"], instance + first_id * (instance > 0)))
            corner, depth = corner + np.array([xyz[:, 0].max() + WALL, 0, 0]), max(depth, xyz[:, 1].max())
            first_id += instance.max()
    xyz, rgb, label, instance = map(np.concatenate, zip(*parts, strict=True))
    xyz = xyz @ [[np.cos(turn), np.sin(turn), 0], [-np.sin(turn), np.cos(turn), 0], [0, 0, 1]]
    return replace(scans[0], xyz=xyz, rgb=rgb, fields={"label": label, "instance": instance})


def analysed(scan):
    return pipeline.analyse(scan.xyz.astype("f4"), scan.rgb, resources.MODEL)


def report(title, scans):
    surveys = [analysed(scan) for scan in scans]
    firsts = [[one_each(scan, rng) for scan in scans] for rng in map(np.random.default_rng, SEEDS)]
    clicked = np.mean([score(scans, surveys, first, Variant()) for first in firsts], axis=0)
    few = [
        [rows[rng.random(len(rows)) < 0.3] for rows in first]
        for first, rng in zip(firsts, map(np.random.default_rng, SEEDS), strict=True)
    ]
    figures = (
        *np.mean([score(scans, surveys, some, Variant()) for some in few], axis=0)[::2],
        *clicked,
        *score(scans, surveys, None, Variant())[1:],
    )
    tiles = sum(len(survey.tiles) for survey in surveys)
    print(f"{title:<24}", *(f"{value:5.1f}" for value in figures), f"{tiles:4} tiles", flush=True)


def density(scans, times):
    """Each scan's own rows come first in its copies, so the clicks and the compared points are the same."""
    rng, found = np.random.default_rng(0), []
    for scan in scans:
        room, truth = Room(scan.xyz.astype("f4"), scan.rgb, None, None), scan.fields["label"]
        shaken = replace(room, xyz=room.xyz + rng.normal(0, 0.0005, room.xyz.shape))
        clicks = clicks_at(scan, one_each(scan, rng))
        copies = room, shaken, room.dense(times * len(truth))
        labels = [pipeline.propagate(analysed(copy), clicks, CLASSES).label[: len(truth)] for copy in copies]
        found.append([(np.mean(label == labels[0]), np.mean((label == truth)[truth > 0])) for label in labels])
    for title, (same, right) in zip(
        ("as it is", "moved by 0.5 mm", f"{times} times as dense"), np.mean(found, 0), strict=True
    ):
        print(f"{title:<24}{same:7.1%} of the points have the same class, {right:.1%} the true one")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--only", nargs="+", default=["rooms", "buildings", "density"])
    args = parser.parse_args()
    scans = [read_scan(path) for path in sorted((p for f in args.folders for p in find_scans(f)), key=lambda p: p.name)]
    print(f"{'':<25}clicks on 30%: mIoU, AP50; on all: mIoU, AP, AP50; dense: AP, AP50")
    if "rooms" in args.only:
        report("each room alone", scans)
    if "buildings" in args.only:
        report("on one storey", [building(scans, 1, 0)])
        report("on two, turned", [building(scans, 2, 0.6)])
    if "density" in args.only:
        density(scans, 20)


if __name__ == "__main__":
    main()
