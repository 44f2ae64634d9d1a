"""Fit the bundled model to generated rooms: `python -m ml.training WORK -o resources/model`."""

import argparse
import logging
import sys
from dataclasses import fields
from pathlib import Path

from ml.inputs import MethodError
from ml.synthetic.catalogue import DEBIAN_FOLDER, read_catalogue
from ml.training.recipe import Recipe, train


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m ml.training", description=__doc__)
    parser.add_argument("work", type=Path, help="folder for rooms and checkpoints; the same command resumes from it")
    parser.add_argument("-o", "--output", type=Path, required=True, help="model folder to write")
    parser.add_argument("--furniture", type=Path, default=DEBIAN_FOLDER, help="folder of Sweet Home 3D libraries")
    parser.add_argument("--device", default="auto", choices=["auto", "cpu", "cuda", "mps"], help="for the U-Net")
    for field in fields(Recipe):
        parser.add_argument(
            f"--{field.name.replace('_', '-')}", type=int, default=field.default, help="default %(default)s"
        )
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    recipe = Recipe(**{field.name: getattr(args, field.name) for field in fields(Recipe)})
    try:
        train(recipe, read_catalogue(args.furniture), args.work, args.output, args.device)
    except MethodError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
