"""`info`: describe a scan."""

import argparse
import json
from pathlib import Path
from typing import Any

from annotator.cli.batch import add_frame_arguments
from annotator.io import read_scan
from annotator.model.errors import CorepaintError
from annotator.model.frame import infer_frame
from annotator.model.scan import Scan
from annotator.model.strays import bounds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scan", type=Path, metavar="SCAN")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_frame_arguments(parser)


def run(args: argparse.Namespace) -> int:
    facts = describe(read_scan(args.scan), args.units, args.up)
    if args.json:
        print(json.dumps(facts))
        return 0
    for name, value in facts.items():
        if name not in ("units", "up"):
            parts = value if isinstance(value, list) else ["none" if value is None else value]
            text = " ".join(f"{part:.12g}" if isinstance(part, float) else str(part) for part in parts)
            print(f"{name.replace('_', ' '):14}{text}")
    return 0


def describe(scan: Scan, units: str | None, up: str | None) -> dict[str, Any]:
    low, high = bounds(scan.xyz, scan.finite)
    facts = {
        "points": len(scan),
        "finite_points": int(scan.finite.sum()),
        "min": low.tolist(),
        "max": high.tolist(),
        "mean_rgb": None if scan.rgb is None else [round(float(c[scan.finite].mean()), 3) for c in scan.rgb.T],
        "fields": list(scan.fields),
        "triangles": 0 if scan.triangles is None else len(scan.triangles),
        "crs": scan.crs,
    }
    try:
        frame = infer_frame(scan, units, up)
    except CorepaintError as error:
        return facts | {"units": None, "up": None, "frame": str(error).removeprefix(f"{scan.path}: ")}
    return facts | {"units": frame.units, "up": frame.up, "frame": frame.description}
