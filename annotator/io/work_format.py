"""The saved work as bytes: a zip of one JSON file and gzipped numpy arrays. See docs/saved-work.md."""

import gzip
import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from annotator.model.classes import ClassList
from annotator.model.document import FREE, LAYERS, Document, FormerClass, State
from annotator.model.errors import CorepaintError
from annotator.model.labels import Group, Labels

VERSION = 1
_GROUPS = ("hidden", "solo", "locked")
_LABELS = ("semantic", "instance", "confidence", "objectness", "core")


class WorkError(CorepaintError):
    """Saved work that cannot be used. The file is left as it is."""


@dataclass(frozen=True)
class Summary:
    """What can be told of saved work without reading its arrays."""

    stamp: str
    classes: ClassList
    used_classes: frozenset[int]
    units: str
    up: str
    objects: int
    accepted: int
    done: bool


def arrays_of(state: State) -> dict[str, np.ndarray]:
    return {**{name: getattr(state.document, name) for name in LAYERS}, **state.labels.arrays()}


def pack(array: np.ndarray) -> bytes:
    if array.dtype.kind in "iu":
        array = array.astype(np.min_scalar_type(-int(array.max(initial=0)) - 1))
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return gzip.compress(buffer.getbuffer(), compresslevel=1, mtime=0)


def write(file: IO[bytes], state: State, packed: Mapping[str, bytes], fingerprint: str, stamp: str) -> None:
    document, labels = state.document, state.labels
    head = {
        "version": VERSION,
        "stamp": stamp,
        "scan": {"points": len(document.click), "sha256": fingerprint},
        "units": document.units,
        "up": document.up,
        "classes": document.classes.to_json(),
        "former": [asdict(entry) for entry in document.former],
        "settings": document.settings,
        "uses_given": document.uses_given,
        "accepted": sorted(document.accepted),
        **{name: {key: sorted(ids) for key, ids in asdict(getattr(document, name)).items()} for name in _GROUPS},
        "done": document.done,
        "stale": state.stale,
        "objects": len(labels.objects),
        "used_classes": sorted(labels.class_sizes.keys() | set(document.click[document.clicked].tolist())),
    }
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("work.json", json.dumps(head, indent=1))
        for name, data in packed.items():
            archive.writestr(f"{name}.npy.gz", data)


def read_summary(path: Path) -> Summary:
    with _opened(path) as (_, head):
        return _summary(head)


def read(path: Path, fingerprint: str) -> tuple[State, Summary]:
    with _opened(path) as (archive, head):
        if head["scan"]["sha256"] != fingerprint:
            raise WorkError(f"{path}: the scan's points have changed since this work was saved")
        summary = _summary(head)
        arrays = {name: _unpack(archive, name, head["scan"]["points"]) for name in (*LAYERS, *_LABELS)}
        document = Document(
            click=arrays["click"],
            mark=arrays["mark"],
            given=arrays["given"],
            fixed_class=arrays["fixed_class"],
            fixed_object=arrays["fixed_object"],
            classes=summary.classes,
            units=summary.units,
            up=summary.up,
            former=former_classes(head["former"]),
            uses_given=bool(head["uses_given"]),
            settings=dict(head["settings"]),
            accepted=_ids(head["accepted"]),
            hidden=_group(head["hidden"]),
            solo=_group(head["solo"]),
            locked=_group(head["locked"]),
            done=summary.done,
        )
        return State(document, Labels(*(arrays[name] for name in _LABELS)), bool(head["stale"])), summary


def former_classes(entries: list[dict[str, Any]]) -> tuple[FormerClass, ...]:
    return tuple(FormerClass(int(entry["id"]), str(entry["name"]), int(entry["now"])) for entry in entries)


@contextmanager
def understood(path: Path) -> Iterator[None]:
    """Turn whatever a damaged file raises into one line for the user."""
    try:
        yield
    except WorkError:
        raise
    except (PermissionError, FileNotFoundError) as error:
        raise WorkError(f"{path}: {error.strerror}") from None
    except (
        CorepaintError,
        EOFError,
        LookupError,
        OSError,
        RuntimeError,
        TypeError,
        ValueError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise WorkError(f"{path}: this file is damaged ({error})") from None


def check_version(path: Path, version: int) -> None:
    if version > VERSION:
        raise WorkError(f"{path}: this was saved by a newer version of Corepaint; update to open it")


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    with understood(path), zipfile.ZipFile(path) as archive:
        head = json.loads(archive.read("work.json"))
        check_version(path, head["version"])
        yield archive, head


def _summary(head: dict[str, Any]) -> Summary:
    return Summary(
        str(head["stamp"]),
        ClassList.from_json(head["classes"]),
        _ids(head["used_classes"]),
        str(head["units"]),
        str(head["up"]),
        int(head["objects"]),
        len(head["accepted"]),
        bool(head["done"]),
    )


def _ids(values: list[int]) -> frozenset[int]:
    return frozenset(map(int, values))


def _group(data: dict[str, list[int]]) -> Group:
    return Group(_ids(data["classes"]), _ids(data["objects"]))


def _unpack(archive: zipfile.ZipFile, name: str, points: int) -> np.ndarray:
    array = np.load(io.BytesIO(gzip.decompress(archive.read(f"{name}.npy.gz"))), allow_pickle=False)
    if array.shape != (points,) or array.min() < (FREE if name == "fixed_class" else 0):
        raise ValueError(f"its {name} array does not fit the scan")
    return array.astype(np.float32 if name == "confidence" else np.int32, casting="same_kind")
