"""`segment`: label scans from their clicks, without a window."""

import argparse
from dataclasses import fields

from annotator.cli.batch import add_common_arguments, run_batch
from ml.inputs import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_common_arguments(parser)
    group = parser.add_argument_group("finding objects (default: the saved work's settings, else as in brackets)")
    usual = Settings()
    group.add_argument("--method", choices=["aoia", "bfs"], help=f"[{usual.method}]")
    group.add_argument(
        "--epsilon", type=float, metavar="METRES", help=f"width of the influence kernel [{usual.epsilon}]"
    )
    group.add_argument("--radius", type=float, metavar="METRES", help=f"nearer points are grouped [{usual.radius}]")
    group.add_argument(
        "--core-threshold",
        type=int,
        choices=range(5),
        help=f"least objectness of a core point [{usual.core_threshold}]",
    )
    for name, meaning in (
        ("projection", "group cores as seen from above"),
        ("join", "let the model join clusters that are parts of one object"),
        ("guess", "start from what the model recognises; on by itself for a trained model and no clicks"),
    ):
        group.add_argument(
            f"--{name}", action=argparse.BooleanOptionalAction, help=f"{meaning} [{getattr(usual, name)}]"
        )


def run(args: argparse.Namespace) -> int:
    changes = {f.name: value for f in fields(Settings) if (value := getattr(args, f.name, None)) is not None}
    return run_batch(args, changes)
