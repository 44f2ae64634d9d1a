"""`window`: open a scan or a folder to label it."""

import argparse
from pathlib import Path

import resources
from annotator.model.frame import UNITS, UP_AXES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "scan", type=Path, nargs="?", default=resources.EXAMPLE, help="a scan or a folder (default: the example)"
    )
    parser.add_argument("--classes", help="a preset or a class list")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--device", choices=["auto", "cpu", "cuda", "mps"], default="auto")
    parser.add_argument("--units", choices=UNITS)
    parser.add_argument("--up", choices=UP_AXES)


def run(args: argparse.Namespace) -> int:
    from annotator.ui import app
    from annotator.ui.library import Launch

    return app.run(args.scan, Launch(args.classes, args.model, args.device, args.units, args.up))
