"""`export`: write the saved work of scans as it was last seen."""

import argparse

from annotator.cli.batch import add_common_arguments, run_batch


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_common_arguments(parser)


def run(args: argparse.Namespace) -> int:
    return run_batch(args, {})
