"""Open, click and export one scan through the API. As a program, it prints the times and the peak memory as JSON."""

import json
import sys
from pathlib import Path

import numpy as np

from annotator import Session
from tests.benchmarks.timing import in_turn, peak_gigabytes, seconds


def clicker(session):
    """Each call clicks a random point, mostly with its present class, and waits for the labels."""
    rng = np.random.default_rng(0)

    def click():
        row, other = rng.integers(len(session.scan), size=2)
        label = session.result().semantic[other if rng.random() < 0.3 else row]
        session.click(session.scan.xyz[row], int(label))
        return session.result()

    return click


def main(path, room):
    """Clicks take turns with those in `room`."""
    warm = Session.open(room, "scannet", fresh=True)
    warm.result()
    opened = []
    first = seconds(lambda: opened.append(Session.open(path, "scannet")) or opened[0].result())
    [session] = opened
    figures = {"points": len(session.scan), "objects": len(session.objects()), "first": first}
    figures["click"], figures["room click"] = in_turn(30, clicker(session), clicker(warm))
    unused = next(entry for entry in session.classes if entry.id not in session.labels().class_sizes)
    figures["new class"] = seconds(lambda: (session.paint([0], unused), session.result()))
    figures["export"] = seconds(lambda: session.export(path.with_name("labelled.ply")))
    print(json.dumps(figures | {"GB": peak_gigabytes()}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
