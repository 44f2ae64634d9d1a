"""Open, click and export one scan through the API. As a program, it prints the times and the peak memory as JSON."""

import json
import re
import sys
from pathlib import Path

import numpy as np

import resources
from annotator import Session
from tests.benchmarks.timing import seconds


def clicker(session):
    """Each call clicks a random point, mostly with its present class, and waits for the labels."""
    rng = np.random.default_rng(0)

    def click():
        row, other = rng.integers(len(session.scan), size=2)
        label = session.result().semantic[other if rng.random() < 0.3 else row]
        session.click(session.scan.xyz[row], int(label))
        return session.result()

    return click


def main(path):
    warm = Session.open(resources.EXAMPLE, fresh=True)
    warm.paint([0], "floor")
    warm.result()
    opened = []
    first = seconds(lambda: opened.append(Session.open(path, "scannet")) or opened[0].result())
    [session] = opened
    np.save(path.with_suffix(".labels"), session.result().semantic[:1_000_000])
    figures = {"points": len(session.scan), "objects": len(session.objects()), "first": first}
    click = clicker(session)
    figures["click"] = np.median([seconds(click) for _ in range(9)])
    figures["export"] = seconds(lambda: session.export(path.with_name("labelled.ply")))
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]  # rusage would count the parent's
    print(json.dumps(figures | {"GB": int(peak) * 1024 / 1e9}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
