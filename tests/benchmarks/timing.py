"""Timing things side by side."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def peak_gigabytes():
    """Of this process, on Linux. `resource` would count the parent's too."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e9


def in_turn(rounds, *calls):
    """The median time of each call. They take turns, after one round that is not counted."""
    return np.median([[seconds(call) for call in calls] for _ in range(rounds + 1)][1:], axis=0)


def report(what, ours, peer=None, name=""):
    against = f"{peer:9.3f} s  {name}: ours is {ours / peer:.3g} of it, {peer / ours:.3g} times as fast" if peer else ""
    print(f"{what:<52}{ours:9.3f} s {against}", flush=True)


def in_child(module, *words):
    """Run a module of this package in a fresh process, and return the JSON of its last line."""
    command = [sys.executable, "-m", f"{__package__}.{module}", *map(str, words)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()[-1])
