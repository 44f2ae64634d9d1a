"""`render`: draw the steps of the method as one labelled sheet."""

import argparse
from pathlib import Path

from annotator.model.errors import CorepaintError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scan", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, help="a .png or .jpg file")
    parser.add_argument("--classes")
    parser.add_argument("--clicks", type=Path)
    parser.add_argument("--semantic-field")
    parser.add_argument("--width", type=int, default=2400, metavar="PIXELS", help="from 800 to 8000 (default: 2400)")
    parser.add_argument("--yaw", type=float, default=25, metavar="DEGREES", help="turn the camera about the vertical")
    parser.add_argument("--pitch", type=float, default=52, metavar="DEGREES", help="90 looks straight down")


def run(args: argparse.Namespace) -> int:
    from annotator.io.atomic import atomic_write
    from annotator.session import Session
    from annotator.view.sheet import draw_sheet

    kind = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}.get(args.output.suffix.lower())
    if kind is None:
        raise CorepaintError(f"{args.output}: the sheet is a .png or .jpg file")
    if not 800 <= args.width <= 8000:
        raise CorepaintError("--width runs from 800 to 8000")
    session = Session.open(args.scan, args.classes, clicks=args.clicks, semantic_field=args.semantic_field)
    sheet = draw_sheet(session, args.width, args.yaw, args.pitch)
    with atomic_write(args.output) as file:
        sheet.save(file, kind)
    return 0
