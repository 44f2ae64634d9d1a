"""`evaluate`: score labels against the truth."""

import argparse
import json
import math
from pathlib import Path

from annotator.io.class_lists import read_classes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("prediction", type=Path, metavar="PREDICTION", help="a labelled scan, or a folder of them")
    parser.add_argument("truth", type=Path, metavar="TRUTH", help="the same points with their true labels")
    parser.add_argument("--classes", metavar="PRESET_OR_FILE", help="default: the files' own, else scannet")
    parser.add_argument("--semantic-field", metavar="NAME", help="of the truth (default: semantic or label)")
    parser.add_argument("--instance-field", metavar="NAME", help="of the truth (default: instance or object_id)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    from annotator.session.evaluation import evaluate
    from ml.metrics import MEANS

    chosen = read_classes(args.classes) if args.classes else None
    tally, classes = evaluate(args.prediction, args.truth, chosen, args.semantic_field, args.instance_field)
    means = {name: None if math.isnan(value) else 100 * value for name, value in tally.means().items()}
    rows = {classes.with_id(i).name: {k: 100 * v for k, v in row.items()} for i, row in tally.by_class().items()}
    if args.json:
        print(json.dumps({**means, "classes": rows}))
        return 0
    width = max(5, *map(len, rows))
    lines = [(name, [row.get(figure) for figure in MEANS]) for name, row in rows.items()]
    print("class".ljust(width), *(f"{figure:>6}" for figure in MEANS))
    for name, values in (*lines, ("mean", list(means.values()))):
        print(name.ljust(width), *("     -" if value is None else f"{value:6.1f}" for value in values))
    return 0
