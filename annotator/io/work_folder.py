"""The class list that all scans of a folder share."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from annotator.io.atomic import atomic_write
from annotator.io.work_format import VERSION, check_version, former_classes, understood
from annotator.model.classes import ClassList
from annotator.model.document import FormerClass

NAME = "corepaint-folder.json"


@dataclass(frozen=True)
class SharedClasses:
    classes: ClassList
    former: tuple[FormerClass, ...] = ()
    """Renames and removals. Each scan follows them when it is next opened, so a change is one atomic write."""


def read_shared(folder: Path) -> SharedClasses | None:
    path = folder / NAME
    if not os.path.isfile(path):  # noqa: PTH113
        return None
    with understood(path):
        data = json.loads(path.read_bytes())
        check_version(path, data["version"])
        return SharedClasses(ClassList.from_json(data["classes"]), former_classes(data["former"]))


def write_shared(folder: Path, shared: SharedClasses) -> None:
    data = {"version": VERSION, "classes": shared.classes.to_json(), "former": [asdict(old) for old in shared.former]}
    with atomic_write(folder / NAME) as file:
        file.write(json.dumps(data, indent=1).encode())
