"""Reading LAS and LAZ."""

import os
import struct
from pathlib import Path

import laspy
import numpy as np

from annotator.io.formats.crs import stated_by_crs
from annotator.io.formats.fields import COLOUR, POSITION, check_count, check_room, colour_of, library_errors, scan_of
from annotator.io.formats.remarks import stated_in
from annotator.model.errors import CorepaintError
from annotator.model.scan import Scan

NO_POSITION = "no_position"
"""The extra field that marks rows whose coordinates were not finite, which LAS cannot hold."""
REMARKS_RECORD = ("Corepaint", 1)

_MODEL_KEY, _GEOGRAPHIC_KEY, _PROJECTED_KEY, _UNIT_KEY, _HEIGHT_UNIT_KEY = 1024, 2048, 3072, 3076, 4099
_GEOGRAPHIC_MODEL = 2
_WITHOUT_CHUNKS = 1
_LARGEST_CHUNK = 1 << 21
STEP = 100_000 * min(os.cpu_count() or 1, 16)
"""Points at a time: two usual chunks for each core. A window stands still while they are packed or unpacked."""
_UNIT_CODES = {9001: "m", 9002: "ft", 9003: "ft", 1025: "mm", 1033: "cm"}


def read(path: Path) -> Scan:
    size = path.stat().st_size
    _check_records(path, size)
    with library_errors("LAS"), laspy.open(path) as reader:
        header, count = reader.header, reader.header.point_count
        check_count(count)
        if header.are_points_compressed:
            if _check_chunks(path, header, size) > _LARGEST_CHUNK:  # the parallel decompressor allocates whole chunks
                reader.laz_backend = laspy.LazBackend.Lazrs
        else:
            check_room(count, "points", count * header.point_format.size, size - header.offset_to_point_data)
        # In steps, so that a compressed file that ends early fails before much is allocated.
        parts = [points.array.view(np.uint8) for points in reader.chunk_iterator(STEP)]
        array = (np.concatenate(parts) if len(parts) > 1 else parts[0]).view(header.point_format.dtype())
        check_room(count, "points", count, len(array))
        data = laspy.LasData(header, laspy.PackedPointRecord(array, header.point_format))
        names = [*POSITION, *(name for name in header.point_format.dimension_names if name not in ("X", "Y", "Z"))]
        fields = {name: np.asarray(data[name]) for name in names}
        stated = _stated(header)
    if NO_POSITION in fields:
        missing = fields.pop(NO_POSITION).reshape(count, -1).any(axis=1)
        for axis in POSITION:
            fields[axis][missing] = np.nan
    coloured = any(fields[name].any() for name in COLOUR if name in fields)
    return scan_of(path, fields, rgb=colour_of(fields) if coloured else None, layout=data, **stated)


def _check_records(path: Path, size: int) -> None:
    """laspy trusts the header's numbers of records, however large."""
    with path.open("rb") as file:
        start = file.read(247)
        if not start.startswith(b"LASF"):
            raise CorepaintError("is not a LAS file: it does not begin with 'LASF'")
        if len(start) < 227:
            raise CorepaintError("is truncated: it ends inside its header")
        points_at, records = struct.unpack_from("<II", start, 96)
        check_room(records, "records before the points", max(54 * records, points_at), size)
        if start[25] >= 4 and len(start) == 247:
            at, records = struct.unpack_from("<QI", start, 235)
            for _ in range(records):
                check_room(records, "records after the points", at + 60, size)
                file.seek(at + 20)
                at += 60 + int.from_bytes(file.read(8), "little")
                check_room(records, "records after the points", at, size)


def _check_chunks(path: Path, header: laspy.LasHeader, size: int) -> int:
    """Returns the points in a chunk. The decompressor trusts the table of chunks, and aborts if it is false."""
    count = header.point_count
    compressor, chunk_size = struct.unpack_from("<H10xI", header.vlrs.get("LasZipVlr")[0].record_data)
    if compressor == _WITHOUT_CHUNKS:
        return count
    with path.open("rb") as file:
        file.seek(header.offset_to_point_data)
        table_at = int.from_bytes(file.read(8), "little", signed=True)
        if table_at == -1:  # a streamed file gives the place at its end
            file.seek(-8, 2)
            table_at = int.from_bytes(file.read(8), "little", signed=True)
        check_room(count, "points", table_at + 8, size)
        file.seek(max(table_at + 4, 0))
        chunks = int.from_bytes(file.read(4), "little")
    check_room(count, "points", chunks, size)
    check_room(count, "points", count, chunks * chunk_size)
    return chunk_size


def _stated(header: laspy.LasHeader) -> dict[str, str]:
    records = [*header.vlrs, *(header.evlrs or [])]
    keys = {key.id: key.value_offset for record in records for key in getattr(record, "geo_keys", [])}
    geographic = keys.get(_MODEL_KEY) == _GEOGRAPHIC_MODEL
    code = keys.get(_GEOGRAPHIC_KEY if geographic else _PROJECTED_KEY, 0)
    wkt = next((r.string for r in records if isinstance(r, laspy.vlrs.known.WktCoordinateSystemVlr)), "")
    stated = stated_by_crs(wkt.strip("\0 ") or (f"EPSG:{code}" if 1024 <= code < 32767 else ""))
    if geographic:
        stated["units"] = "degrees"
    elif keys.get(_UNIT_KEY) in _UNIT_CODES:
        stated["units"] = _UNIT_CODES[keys[_UNIT_KEY]]
    if keys.get(_HEIGHT_UNIT_KEY) in _UNIT_CODES:
        stated["height_units"] = _UNIT_CODES[keys[_HEIGHT_UNIT_KEY]]
    remarks = b"".join(r.record_data for r in records if (r.user_id, r.record_id) == REMARKS_RECORD)
    return stated | stated_in(remarks.decode("utf-8", "replace").splitlines())
