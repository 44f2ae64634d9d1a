"""Time each feature beside its peer: `xvfb-run -a -s "-screen 0 1600x1000x24" python -m tests.benchmarks.speed`."""

import argparse
import os
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np

import resources
from annotator import Session
from tests.benchmarks import kernels
from tests.benchmarks.inputs import Room
from tests.benchmarks.timing import in_child, in_turn, report, seconds
from tests.benchmarks.whole_job import clicker

PARTS = ("api", "commands", "kernels", "window", "orbit", "building", "dense")


class Run:
    def __init__(self, args, scratch):
        self.args, self.scratch, self.room = args, scratch, Room.read(args.room, args.clicks)
        rooms = {"small": self.room.thinned(50_000), "room": self.room}
        self.rooms = {room.write(scratch / f"{name}.ply"): room for name, room in rooms.items()}

    def peer(self, room, session):
        """A call of the baseline's two functions on the same clicks, or one that does nothing."""
        if not self.args.baseline:
            return lambda: None
        sys.path.insert(0, str(self.args.baseline.parent))
        baseline, document = import_module(self.args.baseline.stem), session.state.document
        rows, labels = document.clicked, document.click[document.clicked]
        return lambda: baseline.split(room.xyz, baseline.propagate(room.xyz, room.rgb, rows, labels))

    def api(self):
        for path, room in self.rooms.items():
            session = Session.open(path)
            peer, click = self.peer(room, session), clicker(session)
            first, usual = in_turn(5, lambda path=path: Session.open(path, fresh=True).result(), peer)
            session.result()
            session.save()
            again = in_turn(5, lambda path=path: Session.open(path).result())[0]
            ready = in_turn(5, lambda path=path: clicker(Session.open(path))())[0]
            clicks, peers = np.array(
                [[[seconds(click) for _ in range(12)], [seconds(peer)] * 12] for _ in range(5)]
            ).swapaxes(0, 1)
            usual, beside = (usual, np.median(peers)) if self.args.baseline else (None, None)
            report(f"API, {len(room.xyz):,} points: first result", first, usual, "B")
            report("  reopening", again, usual, "B")
            report("  reopening and a first click", ready, usual, "B")
            report("  click, median", np.median(clicks), beside, "B")
            report("  click, 95th percentile", np.percentile(clicks, 95), beside, "B")
            path.with_name(path.name + ".corepaint").unlink()

    def commands(self):
        def command(*words):
            program = [sys.executable, resources.FOLDER.parent / "main.py"]
            return lambda: subprocess.run([*program, *words], check=True, capture_output=True)

        report("Command: --help", *in_turn(3, command("--help")))
        for path, room in self.rooms.items():
            report(f"Command, {len(room.xyz):,} points: info", *in_turn(3, command("info", path)))
            report("  segment", *in_turn(3, command("segment", path, "-o", self.scratch / "out" / "one.ply")))
        (folder := self.scratch / "many").mkdir()
        for n in range(16):
            self.room.write(folder / f"{n}.ply")
        segment = ["segment", folder, "-o", self.scratch / "out"]
        for jobs in sorted({1, os.cpu_count()}):
            report(f"Command, 16 rooms: segment --jobs {jobs}", seconds(command(*segment, "--force", f"--jobs={jobs}")))
        report("  again, unchanged", seconds(command(*segment)))

    def kernels(self):
        kernels.unet(self.room)
        kernels.clustering(self.room)
        kernels.influence(Session.open(self.scratch / "room.ply"))

    def window(self):
        for path, room in self.rooms.items():
            shown = np.median(
                [[in_child("on_screen", path, job)["shown"] for job in ("shown", "bare")] for _ in range(5)], axis=0
            )
            report(f"Window, {len(room.xyz):,} points: on screen", *shown, "bare pyvistaqt")
            self._use_window(path)

    def orbit(self):
        for points in (self.args.points // 2, self.args.points):
            print(f"Window, a building of about {points:,} points")
            self._use_window(self.room.building(points).write(self.scratch / "large.ply"))

    def _use_window(self, path):
        figures = in_child("on_screen", path, "all")
        path.with_name(path.name + ".corepaint").unlink(missing_ok=True)
        report("  from the start to the first labels", figures["labelled"])
        report("  longest pause of the event loop until then", figures["stall"])
        report("  click, until it is saved and drawn", figures["click"])
        report("  longest pause while clicking", figures["click stall"])
        report("  sharpening after an orbit", figures["sharp"])
        print(f"  at most {figures['GB']:.2f} GB, with an export")
        report(
            "  a frame while orbiting", figures["frame"], in_child("on_screen", path, "bare")["frame"], "plain pyvista"
        )

    def building(self):
        for points in (0, self.args.points / 10, self.args.points):
            self._whole_job("Building", self.room.building(points).write(self.scratch / "large.ply"))
        command = [sys.executable, "-m", "annotator", "segment", self.scratch / "large.ply", "-o", self.scratch / "out"]
        report("  segment", seconds(lambda: subprocess.run(command, check=True, capture_output=True)))
        shuffled = self.room.building(self.args.points / 2).shuffled()
        self._whole_job("Building, rows in random order", shuffled.write(self.scratch / "large.ply"))

    def dense(self):
        path = self.room.dense(self.args.points / 2).write(self.scratch / "large.ply")
        self._whole_job("Dense room", path)

    def _whole_job(self, title, path):
        figures = in_child("whole_job", path, self.scratch / "room.ply")
        print(f"{title}: {figures['points']:,} points, {figures['objects']:,} objects, at most {figures['GB']:.2f} GB")
        report("  first result", figures["first"])
        report("  click, median", figures["click"], figures["room click"], "in one room")
        report("  the first click of a class", figures["new class"])
        report("  export", figures["export"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)")
    parser.add_argument("--room", type=Path, default=resources.EXAMPLE, help="a coloured scan in metres with z up")
    parser.add_argument("--clicks", type=Path, default=Path(__file__).parents[1] / "data" / "example-clicks.csv")
    parser.add_argument(
        "--baseline", type=Path, help="a module with propagate(xyz, rgb, rows, ids) and split(xyz, ids)"
    )
    parser.add_argument("--points", type=int, default=20_000_000, help="of the building; some parts take half")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["COREPAINT_HOME"] = str(Path(scratch, "home"))
        run = Run(args, Path(scratch))
        for part in args.parts or PARTS:
            getattr(run, part)()


if __name__ == "__main__":
    main()
