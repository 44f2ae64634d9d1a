"""The units that a coordinate reference system states."""

import math

from annotator.model.frame import UNITS


def stated_by_crs(text: str) -> dict[str, str]:
    """The members `crs`, `units` and `height_units` of `Scan`, from WKT or "EPSG:<code>"."""
    if not text.strip():
        return {}
    import pyproj

    try:
        crs = pyproj.CRS.from_user_input(text)
    except pyproj.exceptions.CRSError:
        return {"crs": text}
    stated = {"crs": text}
    for axis in crs.axis_info:
        member = "height_units" if axis.direction == "up" else "units"
        if member == "units" and crs.is_geographic:
            stated[member] = "degrees"
        for unit, metres in UNITS.items():
            if math.isclose(axis.unit_conversion_factor, metres, rel_tol=1e-4):
                stated.setdefault(member, unit)
    return stated
