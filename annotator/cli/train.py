"""`train`: learn from a folder of labelled scans."""

import argparse
import os
import sys
from pathlib import Path

from annotator.cli.batch import add_frame_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="scans, or a ScanNet, S3DIS or Pointcept folder")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL_DIR")
    parser.add_argument("--classes", metavar="PRESET_OR_FILE", help="default: the folder's, else scannet")
    source = parser.add_argument_group(
        "labels (default: each scan's saved work or clicks)"
    ).add_mutually_exclusive_group()
    source.add_argument("--semantic-field", metavar="NAME", help="take the classes from this field of the scans")
    source.add_argument("--tags", type=Path, metavar="FILE", help="a CSV of each scan's name and the classes in it")
    parser.add_argument("--minutes", type=float, metavar="N", help="for the whole run (default: 10; paper: no limit)")
    parser.add_argument("--preset", choices=["fast", "paper"], default="fast")
    parser.add_argument(
        "--spreading",
        choices=["spread", "xmfr", "otoc"],
        help="how clicks become classes (default: spread, as in the window; paper: xmfr)",
    )
    parser.add_argument("--model", type=Path, metavar="DIR", help="the model to start from (default: the bundled one)")
    parser.add_argument("--backend", choices=["torch", "minkowski"], default="torch")
    parser.add_argument("--device", choices=["auto", "cpu", "cuda", "mps"], default="auto")
    parser.add_argument("--resume", action="store_true", help="go on with a run that was stopped")
    parser.add_argument("--stages", type=Path, metavar="DIR", help="write each stage's labels here, to open and check")
    add_frame_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from annotator.session.training import train

    leads, shown = os.environ.get("RANK", "0") == "0", ""

    def progress(share: float, stage: str, loss: float | None) -> None:
        nonlocal shown
        line = f"{share:4.0%} {stage}" + ("" if loss is None else f": loss {loss:.3f}")
        if leads and line != shown:
            print(shown := line, flush=True)

    options = {name: value for name, value in vars(args).items() if name not in ("command", "version")}
    train(**options, progress=progress, remark=lambda text: print(text, file=sys.stderr, flush=True))
    if leads:
        print(f"The model is in {args.output}. Use it with --model.")
    return 0
