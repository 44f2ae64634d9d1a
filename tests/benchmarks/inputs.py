"""Larger and smaller scans, made from one room and its clicks."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from annotator.io import read_scan
from annotator.io.formats import ply
from annotator.io.formats.fields import COLOUR, POSITION, named_columns
from annotator.model.neighbours import spacing


@dataclass(frozen=True, eq=False)
class Room:
    """In metres with z up."""

    xyz: np.ndarray
    rgb: np.ndarray
    places: np.ndarray
    names: list

    @classmethod
    def read(cls, path, clicks):
        scan = read_scan(path)
        with Path(clicks).open(newline="") as file:
            rows = list(csv.DictReader(file))
        places = np.array([[row[axis] for axis in "xyz"] for row in rows], "f4")
        return cls(scan.xyz.astype("f4"), scan.rgb, places, [row["class"] for row in rows])

    def write(self, path):
        with path.open("wb") as file:
            ply.write_elements(
                file, {"vertex": named_columns(POSITION, self.xyz) | named_columns(COLOUR, self.rgb)}, []
            )
        lines = [f"{x},{y},{z},{name}" for (x, y, z), name in zip(self.places, self.names, strict=True)]
        path.with_suffix(".clicks.csv").write_text("\n".join(["x,y,z,class", *lines]))
        return path

    def thinned(self, points):
        rows = np.sort(np.random.default_rng(0).permutation(len(self.xyz))[:points])
        return Room(self.xyz[rows], self.rgb[rows], self.places, self.names)

    def shuffled(self):
        rows = np.random.default_rng(0).permutation(len(self.xyz))
        return Room(self.xyz[rows], self.rgb[rows], self.places, self.names)

    def dense(self, points):
        """The room's own rows first, then copies of them scattered along the surface."""
        from ml.geometry.neighbours import local_planes, nearest

        rng, normal = np.random.default_rng(0), local_planes(self.xyz, nearest(self.xyz, 10)[1])[0]
        copies, reach = [self.xyz], spacing(self.xyz) / 2
        for _ in range(round(points / len(self.xyz)) - 1):
            step = rng.uniform(-reach, reach, self.xyz.shape).astype("f4")
            copies.append(self.xyz + step - 0.9 * normal * (step * normal).sum(axis=1, keepdims=True))
        return Room(np.concatenate(copies), np.tile(self.rgb, (len(copies), 1)), self.places, self.names)

    def building(self, points):
        """Copies, wall to wall, on up to four storeys."""
        count = max(round(points / len(self.xyz)), 1)
        storeys = min(4, (count + 3) // 4)
        side = int(np.ceil((count / storeys) ** 0.5))
        place, storey = np.divmod(np.arange(count), storeys)
        shifts = (np.c_[place % side, place // side, storey] * (np.ptp(self.xyz, axis=0) + 0.2)).astype("f4")[:, None]
        xyz, places = ((values + shifts).reshape(-1, 3) for values in (self.xyz, self.places))
        return Room(xyz, np.tile(self.rgb, (count, 1)), places, self.names * count)
