"""The layouts of the ScanNet release and of its benchmark."""

import json

import numpy as np

from annotator.io.exports.dataset import Scene
from annotator.io.exports.labelled import check_limit, ids_within
from annotator.io.formats import ply
from annotator.io.formats.faces import Lists, triangles_by_group
from annotator.io.formats.fields import COLOUR, POSITION, named_columns

MOST_OBJECTS = 999

_RAW_CATEGORIES = {39: "furniture", 40: "object"}
"""Words that ScanNet's label table maps to these ids; it has no entry for the classes' own names."""


def truth(semantic: np.ndarray, instance: np.ndarray, target: str) -> np.ndarray:
    """Class x 1000 + instance."""
    check_limit(int(semantic.max()), (2**31 - 1) // 1000 - 1, "a class id", target)
    return semantic.astype(np.int64) * 1000 + instance


def note_foreign_ids(scene: Scene) -> None:
    if scene.labelled.preset != "scannet":
        scene.notes.append("The class ids are those of your class list, not NYU40: give the trainer the same list.")


def write_release(scene: Scene) -> None:
    points, labelled, stem = scene.points, scene.labelled, f"{scene.name}/{scene.name}"
    check_limit(int(points.semantic.max()), 65535, "a class id", "ScanNet's label field")
    [triangles] = triangles_by_group(labelled.scan.triangles, [points.rows], len(labelled.scan))
    faces = {"vertex_indices": Lists.of_rows(np.empty((0, 3), np.int32) if triangles is None else triangles)}
    palette = np.array([*(entry.colour for entry in labelled.classes), (0, 0, 0)], np.uint8)
    meshes = {
        "ply": (points.rgb, {}),
        "labels.ply": (
            palette[points.class_index(list(labelled.classes), -1)],
            {"label": points.semantic.astype("u2")},
        ),
    }
    for suffix, (rgb, more) in meshes.items():
        vertex = named_columns(POSITION, points.xyz) | named_columns(COLOUR, rgb)
        vertex |= {"alpha": np.full(len(points), 255, np.uint8), **more}
        with scene.open(f"{stem}_vh_clean_2.{suffix}") as file:
            ply.write_elements(file, {"vertex": {**vertex}, "face": {**faces}}, [])
    segments_file = f"{scene.name}_vh_clean_2.0.010000.segs.json"
    scene.put(
        f"{scene.name}/{segments_file}", json.dumps({"sceneId": scene.name, "segIndices": points.segment.tolist()})
    )
    words = _RAW_CATEGORIES if labelled.preset == "scannet" else {}
    groups = [
        {
            "id": number,
            "objectId": number,
            "label": words.get(label.id, label.name),
            "segments": np.unique(points.segment[rows]).tolist(),
        }
        for number, (label, rows) in enumerate(points.with_background())
    ]
    aggregation = {"sceneId": scene.name, "segGroups": groups, "segmentsFile": segments_file}
    scene.put(f"{stem}.aggregation.json", json.dumps(aggregation))
    scene.put(f"{stem}.txt", "axisAlignment = 1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1\nsceneType = Misc.\n")
    note_foreign_ids(scene)


def write_benchmark(scene: Scene) -> None:
    """The labels both as a submission and as truth, with a line for every row of the scan."""
    result, objects = scene.labelled.result, scene.labelled.objects
    instance = ids_within(objects, len(result.semantic), MOST_OBJECTS, "ScanNet's benchmark")
    scene.put(f"gt/{scene.name}.txt", truth(result.semantic, instance, "ScanNet's benchmark"))
    scene.put(f"semantic/{scene.name}.txt", result.semantic)
    lines = []
    for number, entry in enumerate(objects):
        mask = np.full(len(instance), b"0\n")
        mask[entry.rows] = b"1\n"
        name = f"predicted_masks/{scene.name}_{number:03}.txt"
        scene.put(name, mask.tobytes())
        lines.append(f"{name} {entry.label.id} {entry.confidence:.6f}\n")
    scene.put(f"{scene.name}.txt", "".join(lines))
    note_foreign_ids(scene)
