"""NumPy arrays: a row a point, or a record a point."""

import math
from pathlib import Path

import numpy as np

from annotator.io.formats.columns import name_columns
from annotator.io.formats.fields import POSITION, Fields, check_count, check_room, library_errors, native, scan_of
from annotator.model.errors import CorepaintError
from annotator.model.scan import Scan

_MOST_COLUMNS = 256


def read(path: Path) -> Scan:
    with path.open("rb") as file, library_errors("NPY"):
        old = np.lib.format.read_magic(file) == (1, 0)
        shape, _, dtype = (np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0)(file)
        if dtype.hasobject:
            raise CorepaintError("holds pickled Python objects, which are never loaded; save a plain array of numbers")
        by_column = len(shape) == 2 and 3 <= shape[0] <= 16 and shape[1] > _MOST_COLUMNS
        if dtype.names:
            count = math.prod(shape)
        elif dtype.kind in "fiu" and len(shape) >= 2 and (by_column or 3 <= shape[-1] <= _MOST_COLUMNS):
            count = shape[1] if by_column else math.prod(shape[:-1])
        else:
            raise CorepaintError(f"holds an array of shape {shape} and type {dtype}, not rows of x, y, z")
        check_count(count)
        check_room(count, "points", math.prod(shape) * dtype.itemsize, path.stat().st_size - file.tell())
        file.seek(0)
        array = np.load(file, allow_pickle=False)
    if not dtype.names:
        return scan_of(path, name_columns(list(native(array if by_column else array.reshape(count, -1).T))))
    fields: Fields = {}
    for name in dtype.names:
        values = array[name].reshape(count, -1)
        if values.dtype.kind not in "fiubSU" or not values.size:
            raise CorepaintError(f"its field {name!r} holds neither numbers nor text")
        values = np.char.decode(values, "latin-1") if values.dtype.kind == "S" else native(values)
        if name.lower() in ("xyz", "position", "coord") and values.shape[1] == 3:
            fields |= dict(zip(POSITION, values.T, strict=True))
        else:
            fields[name] = values[:, 0] if values.shape[1] == 1 else values
    return scan_of(path, fields)
