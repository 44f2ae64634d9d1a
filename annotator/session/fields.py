"""Labels that a scan carries in its own fields."""

from dataclasses import replace

import numpy as np

from annotator.model.classes import ClassList, LabelClass, default_colour
from annotator.model.document import Document, State
from annotator.model.errors import CorepaintError
from annotator.model.labels import Labels
from annotator.model.layers import member
from annotator.model.scan import Scan
from annotator.session.scores import Truth

_PREFIX = "scalar_"


class OtherClasses(CorepaintError):
    """A scan's labels belong to another class list than the one in use."""


def field_named(scan: Scan, name: str) -> str | None:
    """The scan's own spelling of a field's name. Letter case and CloudCompare's prefix do not count."""
    if name in scan.fields:
        return name
    bare = name.casefold().removeprefix(_PREFIX)
    return next((key for key in scan.fields if key.casefold().removeprefix(_PREFIX) == bare), None)


def column(scan: Scan, name: str) -> np.ndarray:
    key = field_named(scan, name)
    if key is None:
        raise CorepaintError(f"{scan.path}: there is no field {name!r}; it has {', '.join(scan.fields)}")
    values = scan.fields[key]
    if values.ndim != 1 or values.dtype.kind not in "biuf":
        raise CorepaintError(f"{scan.path}: the field {name!r} does not hold one number for each point")
    return values


def id_column(scan: Scan, name: str) -> np.ndarray:
    """A field of ids. Negative and missing values, as trainers write for "none", become 0."""
    values = np.nan_to_num(column(scan, name).astype(np.float64), nan=0).clip(0)
    if (values != np.round(values)).any() or values.max() > np.iinfo(np.int32).max:
        raise CorepaintError(f"{scan.path}: the field {name!r} does not hold whole-number ids")
    return values.astype(np.int32)


def unknown_ids(ids: np.ndarray, classes: ClassList) -> list[int]:
    return sorted(set(np.unique(ids).tolist()) - {0, *(entry.id for entry in classes)})


def with_unnamed_classes(scan: Scan, document: Document, field: str) -> Document:
    """With a class named "class N" for each id of the field that has none, unless they are too many to be classes."""
    ids = unknown_ids(id_column(scan, field), document.classes)
    added = (LabelClass(new, f"class {new}", default_colour(new)) for new in ids)
    return replace(document, classes=ClassList((*document.classes, *added))) if 0 < len(ids) <= 100 else document


def is_labelled_export(scan: Scan) -> bool:
    return all(field_named(scan, name) for name in ("semantic", "instance", "confidence", "objectness", "core"))


def loaded(scan: Scan, old: Document, semantic: str, instance: str | None, confidence: str | None) -> State:
    """A state that starts from the scan's fields. With `instance`, its objects are kept as they are."""
    given = id_column(scan, semantic)
    if unknown := unknown_ids(given, old.classes):
        listed = ", ".join(map(str, unknown[:8]))
        raise OtherClasses(
            f"{scan.path}: the field {semantic!r} holds unknown class ids ({listed}); use its class list"
        )
    document = Document.blank(len(scan), old.classes, old.units, old.up)
    document = replace(document, given=given, uses_given=True, former=old.former, settings=old.settings)
    trust = (given > 0) if confidence is None else np.nan_to_num(column(scan, confidence)).clip(0, 1)
    labels = replace(Labels.blank(len(scan)), semantic=given, confidence=trust.astype(np.float32))
    if instance is None:
        return State(document, labels, stale=True)
    objects = _one_class_each(given, object_column(scan, instance) * member(given, old.things))
    document = replace(document, fixed_object=objects)
    return State(document, replace(labels, instance=objects), stale=True)


def object_column(scan: Scan, name: str) -> np.ndarray:
    """A field of instance ids. A field that writes "none" as a negative number counts its objects from 0."""
    ids, values = id_column(scan, name), column(scan, name)
    return ids + (values >= 0) if (values < 0).any() else ids


def truth_in(source: Scan, semantic: str, instance: str | None, points: int) -> Truth:
    if len(source) != points:
        raise CorepaintError(f"{source.path}: it has {len(source):,} points, but the scan has {points:,}")
    return Truth(id_column(source, semantic), None if instance is None else object_column(source, instance))


def reopened(scan: Scan, old: Document) -> State:
    """The state in which a labelled scan was exported."""
    state = loaded(scan, old, "semantic", "instance", "confidence")
    labels = replace(state.labels, objectness=id_column(scan, "objectness"), core=id_column(scan, "core"))
    return State(state.document, labels, stale=False)


def _one_class_each(semantic: np.ndarray, instance: np.ndarray) -> np.ndarray:
    """`instance` as it is, or renumbered if its ids are huge or are reused across classes."""
    keys = np.where(instance > 0, instance.astype(np.int64) << 32 | semantic, 0)
    pairs = np.union1d([0], keys)
    if len(np.unique(pairs >> 32)) == len(pairs) and instance.max() < 1_000_000:
        return instance.astype(np.int32)
    return np.searchsorted(pairs, keys).astype(np.int32)
