"""Write labels in the formats that other programs read."""

from dataclasses import dataclass
from pathlib import Path

from annotator.io.atomic import atomic_write
from annotator.io.formats import ply
from annotator.model.classes import ClassList
from annotator.model.errors import CorepaintError
from annotator.model.frame import Frame
from annotator.model.result import Result
from annotator.model.scan import Scan


@dataclass(frozen=True)
class Format:
    name: str
    description: str
    suffix: str | None
    """That of the one file written, or None where the output is a folder."""
    cannot_hold: str


FORMATS = {"ply": Format("ply", "Labelled scan, PLY", ".ply", "")}


def export(
    path: Path | str, scan: Scan, frame: Frame, classes: ClassList, result: Result, format: str | None = None
) -> list[str]:
    path = Path(path)
    if path.exists() and path.samefile(scan.path):
        raise CorepaintError(f"{path}: is the scan itself, which is never overwritten")
    labels = {
        f"scalar_{name}": getattr(result, name).astype("i4") for name in ("semantic", "instance", "objectness", "core")
    }
    with atomic_write(path) as file:
        return ply.write(file, scan, {**scan.fields, **labels, "scalar_confidence": result.confidence.astype("f4")})
