"""The layout of an area of S3DIS: a folder a room, a text file an object."""

from collections import Counter

import numpy as np

from annotator.io.exports.dataset import Scene
from annotator.io.formats.text import write_lines


def write_s3dis(scene: Scene) -> None:
    points, labelled = scene.points, scene.labelled

    def put(name: str, rows: np.ndarray | slice) -> None:
        with scene.open(f"{scene.name}/{name}.txt") as file:
            write_lines(file, "%.4f %.4f %.4f %d %d %d", [*points.xyz[rows].T, *points.rgb[rows].T])

    put(scene.name, slice(None))
    seen: Counter[int] = Counter()
    for label, rows in points.with_background():
        seen[label.id] += 1
        # Loaders take a file of one line for a vector, and fail.
        put(f"Annotations/{labelled.file_names[label.id]}_{seen[label.id]}", rows if len(rows) > 1 else rows.repeat(2))
    if labelled.preset != "s3dis":
        scene.notes.append("S3DIS loaders take any class name outside their 13 for clutter: give them your class list.")
