"""`render`: draw the steps of the method as one labelled sheet."""

import argparse
from pathlib import Path

from annotator.cli.window import add_opening_arguments
from annotator.model.errors import CorepaintError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scan", type=Path, metavar="SCAN")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a .png or .jpg file")
    parser.add_argument("--clicks", type=Path, metavar="FILE", help="default: saved work, else <stem>.clicks.csv")
    parser.add_argument("--semantic-field", metavar="NAME", help="take the classes from this field of the scan")
    add_opening_arguments(parser)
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
    session = Session.open(
        args.scan,
        args.classes,
        clicks=args.clicks,
        semantic_field=args.semantic_field,
        model=args.model,
        device=args.device,
        units=args.units,
        up=args.up,
    )
    sheet = draw_sheet(session, args.width, args.yaw, args.pitch)
    with atomic_write(args.output) as file:
        sheet.save(file, kind)
    return 0
