"""What a folder's scans have to teach."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from annotator.io import datasets, read_scan
from annotator.io.class_lists import read_classes
from annotator.io.work_folder import read_shared
from annotator.model.classes import ClassList
from annotator.model.errors import CorepaintError
from annotator.model.layers import with_values
from annotator.session.core import Session
from annotator.session.fields import OtherClasses
from annotator.session.folder import Standing, opening_classes
from annotator.session.opening import DEFAULT_CLASSES
from ml.inputs import LabelledScan


def folder_classes(folder: Path, scans: list[Path]) -> ClassList:
    """The folder's list, else that of its first saved work, else that of its first scan."""
    if shared := read_shared(folder):
        return shared.classes
    found = opening_classes(folder, map(Standing.of, scans))
    with suppress(CorepaintError):
        found = found or read_scan(scans[0]).classes
    return found or read_classes(DEFAULT_CLASSES)


def example(
    path: Path,
    classes: ClassList,
    semantic_field: str | None,
    tags: frozenset[int] | None,
    units: str | None = None,
    up: str | None = None,
) -> LabelledScan | None:
    """Only what the user gave or approved: predictions count once the scan is marked as done."""
    if tags is not None:
        session = Session.open(path, classes, units=units, up=up, fresh=True)
        label = instance = np.zeros(len(session.scan), np.int32)
        complete = False
    else:
        session = Session.open(path, classes, semantic_field=semantic_field, units=units, up=up)
        if path.is_dir() and not session.has_labels and datasets.LABEL in session.scan.fields:
            session = Session.open(path, classes, semantic_field=datasets.LABEL, units=units, up=up)
        if extra := [entry.name for entry in session.classes if entry not in classes.classes]:
            raise OtherClasses(f"{path}: it uses classes that the others lack ({', '.join(extra)}); use one class list")
        document = session.state.document
        complete, instance = document.done or document.uses_given, document.fixed_object
        label = np.where(document.fixed_class >= 0, document.fixed_class, document.given)
        label = with_values(label, document.clicked, document.click.values)
        if document.done or (complete and len(document.clicked)):
            label = session.labels().semantic
    cloud, rgb = session.method.cloud, session.scan.rgb
    if not label.any() and not tags:
        return None
    points, colours = cloud.gather(cloud.points), None if rgb is None else cloud.gather(rgb)
    return LabelledScan(
        path.stem, points, colours, cloud.gather(label), cloud.gather(instance), complete, tags or frozenset()
    )
