"""`window`: open a scan or a folder to label it."""

import argparse
from pathlib import Path

import resources
from annotator.cli.batch import add_frame_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "scan", type=Path, nargs="?", default=resources.EXAMPLE, help="a scan or a folder (default: the example)"
    )
    add_opening_arguments(parser)


def add_opening_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--classes", metavar="PRESET_OR_FILE", help="default: the folder's or the saved work's, else scannet"
    )
    parser.add_argument("--model", type=Path, metavar="DIR", help="a trained model (default: the bundled one)")
    parser.add_argument("--device", choices=["auto", "cpu", "cuda", "mps"], default="auto")
    add_frame_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from annotator.ui import app
    from annotator.ui.library import Launch

    return app.run(args.scan, Launch(args.classes, args.model, args.device, args.units, args.up))
