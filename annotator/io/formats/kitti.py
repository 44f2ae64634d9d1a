"""Raw float32 `.bin` files: four values a point in KITTI, five in nuScenes, six in mmdetection3d's rooms."""

from pathlib import Path

import numpy as np

from annotator.io.formats.columns import name_columns
from annotator.io.formats.fields import POSITION, check_count, named_columns, scan_of
from annotator.model.errors import CorepaintError
from annotator.model.scan import Scan


def read(path: Path) -> Scan:
    size = path.stat().st_size
    start = np.fromfile(path, "<f4", 60_000)
    if start[:1].tobytes().startswith(b"CCB"):
        raise CorepaintError("is a CloudCompare project, not a KITTI scan; save the cloud as PLY")
    with np.errstate(invalid="ignore"):
        sizes = np.abs(start[np.isfinite(start) & (start != 0)])
    if np.count_nonzero((sizes > 1e9) | (sizes < 1e-20)) > 0.05 * len(sizes):
        raise CorepaintError("is not a KITTI scan: it does not hold float32 coordinates")
    width = 5 if path.name.lower().endswith(".pcd.bin") else _width(start)
    if size % (4 * width):
        raise CorepaintError(f"is truncated: its size is not a whole number of points of {width} float32 values")
    check_count(size // (4 * width))
    table = np.fromfile(path, "<f4").reshape(-1, width)
    fields = (
        name_columns(list(table.T)) if width == 6 else named_columns([*POSITION, "intensity", "ring"][:width], table)
    )
    return scan_of(path, fields, units="m", up="z", by_convention=True)


def _width(values: np.ndarray) -> int:
    """The file has no header, but values one point apart are more alike than values of different columns."""
    if len(values) < 240:
        return 4
    with np.errstate(invalid="ignore"):
        values = np.arcsinh(np.nan_to_num(values.astype(float), posinf=0, neginf=0))
    change = {width: np.abs(values[width:] - values[:-width]).mean() for width in (4, 3, 5, 6)}
    if change[3] < 1.1 * change[6]:
        del change[6]
    best = min(change, key=change.__getitem__)
    return best if change[best] < 0.75 * change[4] else 4
