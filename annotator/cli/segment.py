"""`segment`: label scans from their clicks."""

import argparse
from pathlib import Path

from annotator.io import find_scans


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scan", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--classes")
    parser.add_argument("--clicks", type=Path)
    parser.add_argument("--semantic-field")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--method", choices=["aoia", "bfs"], default="aoia")
    parser.add_argument("--device", choices=["auto", "cpu", "cuda", "mps"], default="auto")


def run(args: argparse.Namespace) -> int:
    from annotator import Session
    from ml.inputs import Settings

    for path in find_scans(args.scan) if args.scan.is_dir() else [args.scan]:
        session = Session.open(
            path,
            args.classes,
            clicks=args.clicks,
            semantic_field=args.semantic_field,
            model=args.model,
            device=args.device,
            settings=Settings(method=args.method),
        )
        session.export(args.output / f"{path.stem}.ply" if args.scan.is_dir() else args.output)
    return 0
