"""Writing LAS and LAZ. Fields that the standard has no place for go into extra bytes."""

from copy import deepcopy
from dataclasses import replace
from typing import BinaryIO

import laspy
import lazrs
import numpy as np

from annotator.io.formats.fields import COLOUR, POSITION, Fields, flat, free_name, named_columns
from annotator.io.formats.las import NO_POSITION, REMARKS_RECORD, STEP
from annotator.io.formats.remarks import remarks_of
from annotator.model.errors import CorepaintError, one_line
from annotator.model.layers import blocks
from annotator.model.scan import Scan
from annotator.model.strays import bounds

_NAME_BYTES = 31
_MOST_EXTRA = 341  # their descriptions must fit one record of 65,535 bytes
_RECORD_BYTES = 65_535
_COARSEST = 0.001


def write(file: BinaryIO, scan: Scan, fields: Fields, compress: bool = False) -> list[str]:
    try:
        return _write(file, scan, fields, compress)
    except (laspy.LaspyException, lazrs.LazrsError, ValueError) as error:
        raise CorepaintError(f"the LAS library failed: {one_line(error)}") from error


def _write(file: BinaryIO, scan: Scan, fields: Fields, compress: bool) -> list[str]:
    notes: list[str] = []
    standard: Fields = {}
    if isinstance(scan.layout, laspy.LasData):
        header, source = deepcopy(scan.layout.header), scan.layout.points.array
        changed = {name: values for name, values in fields.items() if values is not scan.fields.get(name)}
        header.remove_extra_dims([name for name in changed if name in header.point_format.extra_dimension_names])
        for records in (header.vlrs, header.evlrs or []):
            records[:] = [record for record in records if record.user_id != "copc"]  # an index of the old bytes
        extra = changed
    else:
        header, source = _new_header(scan, notes), None
        standard, extra = _sorted_fields(header, scan, fields)
    header.vlrs[:] = [record for record in header.vlrs if (record.user_id, record.record_id) != REMARKS_RECORD]
    remarks = "\n".join(remarks_of(replace(scan, crs=None))).encode()
    for start in range(0, len(remarks), _RECORD_BYTES):
        header.vlrs.append(
            laspy.VLR(*REMARKS_RECORD, "Units, up axis and classes", remarks[start : start + _RECORD_BYTES])
        )
    extra = _as_extra_bytes(header, extra, notes)
    with laspy.open(file, "w", header=header, do_compress=compress, closefd=False, encoding_errors="ignore") as writer:
        for rows in blocks(len(scan), STEP):
            points = laspy.PackedPointRecord.zeros(rows.stop - rows.start, header.point_format)
            if source is not None:
                for name in source.dtype.names:
                    if name not in extra:
                        points.array[name] = source[name][rows]
            for name, values in (standard | extra).items():
                points[name] = values[rows]
            writer.write_points(points)
        if header.evlrs:
            writer.write_evlrs(header.evlrs)
    return notes


def _new_header(scan: Scan, notes: list[str]) -> laspy.LasHeader:
    header = laspy.LasHeader(version="1.4", point_format=6 if scan.rgb is None else 7)
    header.generating_software = "Corepaint"
    header.global_encoding.wkt = True
    xyz = scan.xyz[scan.finite]
    low, high = bounds(xyz)
    header.offsets = np.rint(low / 2 + high / 2)
    reach = max(np.max(high - header.offsets), np.max(header.offsets - low))
    scales = [10.0**-digits for digits in range(3, 10) if reach < (2**31 - 1) * 10.0**-digits]
    if not scales:
        raise CorepaintError(f"LAS cannot hold points {2 * reach:.3g} apart to within {_COARSEST}; export as PLY")

    def is_exact(points: np.ndarray, scale: float) -> bool:
        rounded = np.rint((points - header.offsets) / scale) * scale + header.offsets
        return bool((np.abs(rounded - points) <= 4 * np.spacing(np.abs([low, high]).max())).all())

    scale = next((scale for scale in scales if is_exact(xyz[:1000], scale) and is_exact(xyz, scale)), None)
    if scale is None:
        scale = scales[-1]
        notes.append(f"LAS holds coordinates on a grid: they were rounded to steps of {scale:g}.")
    header.scales = np.full(3, scale)
    if missing := len(scan) - len(xyz):
        notes.append(f"LAS cannot hold the {missing:,} points without a position: they are marked as withheld.")
    if scan.crs:
        header.vlrs.append(laspy.vlrs.known.WktCoordinateSystemVlr(_as_wkt(scan.crs)))
    return header


def _as_wkt(crs: str) -> str:
    import pyproj

    try:
        return crs if "[" in crs else pyproj.CRS.from_user_input(crs).to_wkt("WKT1_GDAL") or crs
    except pyproj.exceptions.CRSError:
        return crs


def _sorted_fields(header: laspy.LasHeader, scan: Scan, fields: Fields) -> tuple[Fields, Fields]:
    """The fields that a standard dimension holds exactly, and the others."""
    grid = np.where(scan.finite[:, None], np.rint((scan.xyz - header.offsets) / header.scales), 0).astype(np.int32)
    ones = np.ones(len(scan), np.uint8)
    standard = named_columns("XYZ", grid) | {"return_number": ones, "number_of_returns": ones}
    extra: Fields = {}
    if scan.rgb is not None:
        standard |= dict(zip(COLOUR, scan.rgb.T * np.uint16(257), strict=True))
    if not scan.finite.all():
        standard["withheld"] = extra[NO_POSITION] = (~scan.finite).view(np.uint8)
    dimensions = {d.name: d for d in header.point_format.standard_dimensions}
    for name, values in flat(fields).items():
        if name in POSITION or (name in COLOUR and scan.rgb is not None):
            continue
        dimension = dimensions.get(name.lower())
        if dimension and _fits(values, dimension):
            standard[dimensions.pop(name.lower()).name] = values.astype(dimension.dtype or np.uint8)
        else:
            extra[name] = values
    return standard, extra


def _fits(values: np.ndarray, dimension: laspy.DimensionInfo) -> bool:
    if dimension.kind == laspy.DimensionKind.FloatingPoint:
        return values.dtype.kind == "f"
    return bool(dimension.min <= values.min() and values.max() <= dimension.max and (values % 1 == 0).all())


def _as_extra_bytes(header: laspy.LasHeader, fields: Fields, notes: list[str]) -> Fields:
    """Declare `fields` in the header, under names that LAS allows, and return them under those names."""
    taken = {*header.point_format.dimension_names, *header.point_format.dtype().names, *POSITION}
    taken |= laspy.point.dims.OLD_LASPY_NAMES.keys()
    extra: Fields = {}
    for name, values in flat(fields).items():
        allowed = name.replace(":", "_").encode("utf-8", "replace")
        allowed = allowed if len(allowed) <= _NAME_BYTES else allowed[: _NAME_BYTES - 4]  # room for a number
        allowed_name = free_name(allowed.decode("utf-8", "ignore"), [*taken, *extra])
        if allowed_name != name:
            notes.append(f"LAS cannot hold the field {name} under that name: it is written as {allowed_name}.")
        odd = {"b1": np.uint8, "f2": np.float32}.get(values.dtype.str[1:])
        extra[allowed_name] = values.astype(odd) if odd else values
    if len(extra) + len(list(header.point_format.extra_dimensions)) > _MOST_EXTRA:
        raise CorepaintError(f"LAS cannot hold more than {_MOST_EXTRA} extra fields; export as PLY")
    header.add_extra_dims([laspy.ExtraBytesParams(name, values.dtype) for name, values in extra.items()])
    return extra
