"""The saved work as bytes: a zip of one JSON file and gzipped numpy arrays. See docs/saved-work.md."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
from isal import igzip, isal_zlib

from annotator.model.classes import ClassList
from annotator.model.document import FREE, LAYERS, Document, FormerClass, State
from annotator.model.errors import CorepaintError
from annotator.model.labels import Group, Labels
from annotator.model.layers import BLOCK, Sparse, blocks, differences, filled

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


@dataclass(frozen=True, eq=False)
class Packed:
    """An array as a gzip file of many members: the header, then one for each block of rows."""

    source: np.ndarray | Sparse
    peaks: list[int]
    """The greatest value of each block."""
    dtype: np.dtype
    members: list[bytes]


def arrays_of(state: State) -> dict[str, np.ndarray | Sparse]:
    return {**{name: getattr(state.document, name) for name in LAYERS}, **state.labels.arrays()}


def pack(array: Any, before: Packed | None) -> Packed:
    """Only the blocks that differ from `before` are compressed again."""
    if before and before.source is array:
        return before
    parts = blocks(len(array), BLOCK)
    changed, peaks, members = list(range(len(parts))), [0] * len(parts), [b""] * (len(parts) + 1)
    if before:
        peaks, members = list(before.peaks), list(before.members)
        if isinstance(array, Sparse):
            changed = np.unique(differences(before.source, array) // BLOCK).tolist()  # type: ignore[type-var]
        else:
            changed = [i for i in changed if not np.array_equal(array[parts[i]], before.source[parts[i]])]
    for i in changed:
        peaks[i] = int(array[parts[i]].max())
    dtype = array[:0].dtype if array[:0].dtype.kind == "f" else np.min_scalar_type(-max(0, *peaks) - 1)
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": dtype.str, "fortran_order": False, "shape": (len(array),)})
    members[0] = igzip.compress(header.getvalue(), mtime=0)
    for i in changed if before and dtype == before.dtype else range(len(parts)):
        members[i + 1] = igzip.compress(np.ascontiguousarray(array[parts[i]], dtype).view(np.uint8).data, 1, mtime=0)
    return Packed(array, peaks, dtype, members)


def write(file: IO[bytes], state: State, packed: Mapping[str, Packed], fingerprint: str, stamp: str) -> None:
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
        "used_classes": sorted(labels.class_sizes.keys() | set(np.unique(document.click.values).tolist())),
    }
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("work.json", json.dumps(head, indent=1))
        for name, array in packed.items():
            with archive.open(f"{name}.npy.gz", "w") as entry:
                entry.writelines(array.members)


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
            click=Sparse.of(arrays["click"]),
            mark=Sparse.of(arrays["mark"]),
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
        cast(type[Exception], isal_zlib.IsalError),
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
    with igzip.open(io.BytesIO(archive.read(f"{name}.npy.gz"))) as file:
        array = np.load(io.BytesIO(file.read()), allow_pickle=False)
    if array.shape != (points,) or (least := array.min()) < (FREE if name == "fixed_class" else 0):
        raise ValueError(f"its {name} array does not fit the scan")
    uniform = least == array.max()
    array = array[: 1 if uniform else None].astype(
        np.float32 if name == "confidence" else np.int32, casting="same_kind"
    )
    return filled(points, array[0], array.dtype) if uniform else array
