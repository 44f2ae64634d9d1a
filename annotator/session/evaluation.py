"""Scoring labelled files against the truth."""

from collections import Counter
from pathlib import Path

import numpy as np

from annotator.io import find_scans, read_scan
from annotator.io.class_lists import read_classes, scored_classes
from annotator.model.classes import ClassList
from annotator.model.errors import CorepaintError
from annotator.model.scan import Scan
from annotator.session import fields
from annotator.session.opening import DEFAULT_CLASSES
from ml.metrics import Tally

_SEMANTIC = ("semantic", "label", "class", "classification")
_INSTANCE = ("instance", "object_id", "instance_id")


def tally_for(classes: ClassList) -> Tally:
    scored = scored_classes(classes)
    return Tally((c.id for c in scored), (c.id for c in scored if c.has_instances))


def evaluate(
    prediction: Path,
    truth: Path,
    classes: ClassList | None = None,
    semantic_field: str | None = None,
    instance_field: str | None = None,
) -> tuple[Tally, ClassList]:
    """Two files, or two folders whose scans are paired by name. The fields are those of the truth."""
    tally = None
    for said, true in (map(read_scan, pair) for pair in _pairs(prediction, truth)):
        classes = classes or said.classes or true.classes or read_classes(DEFAULT_CLASSES)
        tally = tally or tally_for(classes)
        for scan in (said, true):
            if scan.classes and any(
                entry.name != e.name for entry in classes for e in scan.classes if e.id == entry.id
            ):
                raise CorepaintError(f"{scan.path}: its class list gives the ids other names than the one in use")
        guess = fields.truth_in(said, _semantic(said), _first_of(said, _INSTANCE), len(said))
        wanted = fields.truth_in(
            true, semantic_field or _semantic(true), instance_field or _first_of(true, _INSTANCE), len(said)
        )
        tally.add_classes(wanted.semantic, guess.semantic)
        if wanted.instance is not None and guess.instance is not None:
            trust = fields.column(said, "confidence") if fields.field_named(said, "confidence") else np.ones(len(said))
            tally.add_objects(
                (wanted.semantic, wanted.instance), (guess.semantic, guess.instance), np.nan_to_num(trust)
            )
    assert tally and classes
    if not tally.by_class():
        raise CorepaintError(f"{truth}: none of its points has a class of the class list; choose one with --classes")
    return tally, classes


def _first_of(scan: Scan, names: tuple[str, ...]) -> str | None:
    return next((name for name in names if fields.field_named(scan, name)), None)


def _semantic(scan: Scan) -> str:
    return _first_of(scan, _SEMANTIC) or _SEMANTIC[0]


def _pairs(prediction: Path, truth: Path) -> list[tuple[Path, Path]]:
    said, true = (find_scans(path) if path.is_dir() else [path] for path in (prediction, truth))
    for path, scans in ((prediction, said), (truth, true)):
        if not scans:
            raise CorepaintError(f"{path}: this folder holds no scans")
        name, count = Counter(scan.stem for scan in scans).most_common(1)[0]
        if count > 1:
            raise CorepaintError(f"{path}: {count} scans are named {name}, so they cannot be paired by name")
    if not prediction.is_dir() and len(true) == 1:
        return [(prediction, true[0])]
    by_name = {scan.stem: scan for scan in said}
    if missing := [scan.stem for scan in true if scan.stem not in by_name]:
        raise CorepaintError(f"{prediction}: it has no prediction for {missing[0]} ({len(missing)} missing in all)")
    return [(by_name[scan.stem], scan) for scan in true]
