"""What each part of the method contributes, and how robust it is. The scans need the fields `label` and `instance`.

It simulates one click on each object, with seeds 0 to 2. `dense` gives the true classes instead.
"""

import argparse
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.spatial.transform import Rotation

import resources
from annotator.io import find_scans, read_scan
from annotator.io.class_lists import read_classes
from annotator.model.frame import infer_frame
from annotator.session.evaluation import tally_for
from ml import pipeline
from ml.inputs import Clicks, Settings

CLASSES = read_classes("scannet")
SEEDS = range(3)


def _turned(scan):
    return replace(scan, xyz=Rotation.from_euler("z", 1.0).apply(scan.xyz) + np.array([512_345, 5_432_109, 321]))


@dataclass(frozen=True)
class Variant:
    settings: Settings = Settings()  # noqa: RUF009
    change: object = None
    """Makes another scan of each."""
    renamed: bool = False
    patches: tuple = ()


VARIANTS = {
    "default": Variant(),
    "no-joining": Variant(Settings(join=False)),
    "no-projection": Variant(Settings(projection=False)),
    "no-cores": Variant(Settings(core_threshold=0)),
    "bfs": Variant(Settings("bfs")),
    "no-refiner": Variant(patches=(("ml.propagation.refiner._ROUNDS", 0),)),
    "no-levelling": Variant(patches=(("ml.geometry.level._floor_drift", lambda xyz: 0),)),
    "no-rating": Variant(patches=(("ml.instances.judge.Judge.confidence", lambda _, f, *__: f.area / (f.area + 1)),)),
    "renamed": Variant(renamed=True),
    "no-colour": Variant(change=lambda scan: replace(scan, rgb=None)),
    "turned": Variant(change=_turned),
}


def analysed(scans):
    return [pipeline.analyse(infer_frame(s, "m", "z").to_local(s.xyz), s.rgb, resources.MODEL) for s in scans]


def one_each(scan, rng):
    objects = scan.fields["instance"]
    return np.array([rng.choice(np.flatnonzero(objects == i)) for i in np.unique(objects[objects > 0])])


def clicks_at(scan, rows):
    rows = np.unique(rows[scan.fields["label"][rows] > 0])
    return Clicks(rows, scan.fields["label"][rows], 0 * rows)


def score(scans, surveys, clicked, variant):
    """Without `clicked` rows, the true classes are given."""
    tally = tally_for(CLASSES)
    classes = [replace(c, name=f"thing {c.id}") if variant.renamed else c for c in CLASSES]
    for i, (scan, survey) in enumerate(zip(scans, surveys, strict=True)):
        label, clicks = scan.fields["label"], clicks_at(scan, clicked[i] if clicked else np.zeros(0, int))
        semantics = pipeline.propagate(survey, clicks, classes) if clicked else pipeline.Semantics(label, label > 0)
        found = pipeline.split(survey, semantics, clicks, classes, variant.settings)
        tally.add_classes(label, semantics.label)
        tally.add_objects((label, scan.fields["instance"]), (semantics.label, found.instance), found.confidence)
    return 100 * np.array([tally.means()[name] for name in ("mIoU", "AP", "AP50")])


def suggestions(scans, surveys, firsts, count=20):
    rng, rounds = np.random.default_rng(0), []
    for first in firsts:
        at_random, suggested = [], []
        for scan, survey, rows in zip(scans, surveys, first, strict=True):
            clicks = clicks_at(scan, rows)
            at_random.append(np.r_[rows, rng.choice(np.flatnonzero(scan.fields["label"]), count)])
            suggested.append(
                np.r_[rows, pipeline.suggest(survey, pipeline.propagate(survey, clicks, CLASSES), clicks, count)]
            )
        rounds.append([score(scans, surveys, clicked, Variant())[0] for clicked in (first, at_random, suggested)])
    before, *after = np.mean(rounds, axis=0)
    print("mIoU gained by {} more clicks: {:.1f} at random, {:.1f} as suggested".format(count, *(after - before)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--only", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    args = parser.parse_args()
    scans = [read_scan(path) for path in sorted((p for f in args.folders for p in find_scans(f)), key=lambda p: p.name)]
    firsts = [[one_each(scan, rng) for scan in scans] for rng in map(np.random.default_rng, SEEDS)]
    usual = analysed(scans)
    print(f"{'':<14}one click: mIoU, AP, AP50; dense: AP, AP50")
    for name in args.only:
        variant = VARIANTS[name]
        with ExitStack() as stack:
            for target, value in variant.patches:
                stack.enter_context(patch(target, value))
            surveys = (
                analysed(map(variant.change or (lambda s: s), scans)) if variant.change or variant.patches else usual
            )
            clicked = np.mean([score(scans, surveys, first, variant) for first in firsts], axis=0)
            print(
                f"{name:<14}",
                *(f"{value:5.1f}" for value in (*clicked, *score(scans, surveys, None, variant)[1:])),
                flush=True,
            )
    if "default" in args.only:
        suggestions(scans, usual, firsts)


if __name__ == "__main__":
    main()
