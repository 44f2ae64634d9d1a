"""Reading and saving the work on one scan, without ever writing over somebody else's."""

import hashlib
import threading
import uuid
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path

import numpy as np

from annotator.io import work_format
from annotator.io.atomic import atomic_write
from annotator.io.work_format import Packed, Summary, WorkError
from annotator.io.work_places import find_work, private_place, usual_place
from annotator.model.document import State
from annotator.model.errors import CorepaintError
from annotator.model.scan import Scan


class WorkConflict(CorepaintError):
    """The saved work was changed by someone else after it was read."""


def summary_of(scan: Path) -> Summary | None:
    place = find_work(scan)
    return work_format.read_summary(place) if place else None


class WorkFile:
    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self._path = scan.path.absolute()
        self.saves = 0
        self._saving = threading.Lock()
        self._packed: dict[str, Packed] = {}
        self._stamps: dict[Path, str] = {}
        """What each place held when the scan was opened or last saved."""
        self._ours: set[Path] = set()
        """Places whose content this work continues, and may therefore replace."""
        for place in (usual_place(self._path), private_place(self._path)):
            self._stamps[place] = _stamp_at(place)

    @cached_property
    def _fingerprint(self) -> str:
        """Of the positions alone: work survives a change of colours or of other fields."""
        xyz = self._scan.xyz if self._scan.finite.all() else np.where(self._scan.finite[:, None], self._scan.xyz, 0)
        return hashlib.sha256(np.ascontiguousarray(xyz, "<f8").data).hexdigest()

    def read(self) -> State | None:
        place = find_work(self._path)
        if place is None:
            return None
        state, summary = work_format.read(place, self._fingerprint)
        self._stamps[place] = summary.stamp
        self._ours.add(place)
        return state

    def prepare(self, arrays: Mapping[str, object]) -> dict[str, Packed]:
        """Compress what changed. A background thread may call this to spare `write` the time."""
        packed = {name: work_format.pack(array, self._packed.get(name)) for name, array in arrays.items()}
        self._packed.update(packed)
        return packed

    def get_ready(self, state: State) -> None:
        """Do all that the first `write` would, but for the writing."""
        self.prepare(work_format.arrays_of(state))
        _ = self._fingerprint

    def write(self, state: State, private: bool = False, force: bool = False) -> Path:
        """Save atomically. A file that this work does not continue is first copied to a numbered .bak file."""
        with self._saving:
            self.saves += 1
            return self._write(state, private, force)

    def write_unless_overtaken(self, state: State, saves: int) -> None:
        """For a background thread, whose state may be old by now: `saves` is what that was when it took the state."""
        with self._saving:
            if saves == self.saves:
                self._write(state, private=False, force=False)

    def _write(self, state: State, private: bool, force: bool) -> Path:
        place = private_place(self._path) if private else usual_place(self._path)
        found = _stamp_at(place)
        changed = found != self._stamps.get(place)
        if found and changed and not force:
            raise WorkConflict(f"{place}: another program has saved work on this scan since it was opened here")
        if found and (changed or place not in self._ours):
            _keep_copy(place)
        stamp = uuid.uuid4().hex
        with atomic_write(place) as file:
            work_format.write(file, state, self.prepare(work_format.arrays_of(state)), self._fingerprint, stamp)
        self._stamps[place] = stamp
        self._ours.add(place)
        spare = private_place(self._path)
        if spare != place and spare in self._ours:
            self._ours.discard(spare)
            with suppress(OSError):
                spare.unlink()
        return place


def _stamp_at(place: Path) -> str:
    """Different after every save; empty where there is no file."""
    try:
        return work_format.read_summary(place).stamp
    except WorkError:
        try:
            return f"unreadable {place.stat().st_mtime_ns}"
        except OSError:
            return ""


def _keep_copy(place: Path) -> None:
    backup = next(path for n in count(1) if not (path := place.with_name(f"{place.name}.{n}.bak")).exists())
    with atomic_write(backup) as file:
        file.write(place.read_bytes())
