"""The layout of SemanticKITTI."""

import numpy as np

from annotator.io.exports.dataset import Scene
from annotator.io.exports.labelled import check_limit, ids_within

_SEQUENCES = {"train": 0, "val": 8, "test": 11}
_INTENSITIES = ("intensity", "scalar_intensity", "remission", "reflectance", "i")
_MOST = 65535


def write_kitti(scene: Scene) -> None:
    import yaml

    points, classes = scene.points, sorted(scene.labelled.classes, key=lambda entry: entry.id)
    check_limit(int(points.semantic.max()), _MOST, "a class id", "SemanticKITTI")
    instance = ids_within(points.objects(), len(points), _MOST, "SemanticKITTI")
    sequence = f"sequences/{_SEQUENCES[scene.split]:02}"
    scene.put(f"{sequence}/velodyne/{scene.name}.bin", np.c_[points.xyz, _remission(scene)].astype("<f4"))
    scene.put(f"{sequence}/labels/{scene.name}.label", (instance << 16 | points.semantic).astype("<u4"))
    ids, used = [0, *(entry.id for entry in classes)], {record["split"] for record in scene.records.values()}
    config = {
        "labels": {0: "unlabeled"} | {entry.id: entry.name for entry in classes},
        "color_map": {0: [0, 0, 0]} | {entry.id: list(entry.colour[::-1]) for entry in classes},
        "learning_map": {class_id: index for index, class_id in enumerate(ids)},
        "learning_map_inv": dict(enumerate(ids)),
        "learning_ignore": {index: not index for index in range(len(ids))},
        "split": {split.replace("val", "valid"): [number] * (split in used) for split, number in _SEQUENCES.items()},
    }
    scene.put("semantic-kitti.yaml", yaml.safe_dump(config), shared=True)


def _remission(scene: Scene) -> np.ndarray:
    """The scan's intensity on 0..1; 0 without one."""
    for name, values in scene.labelled.scan.fields.items():
        if name.lower() in _INTENSITIES and values.ndim == 1 and values.dtype.kind != "U":
            values = np.nan_to_num(values[scene.points.rows].astype(float), posinf=0, neginf=0)
            if values.min() < 0:  # PTS files run from -2048 to 2047
                return ((values + 2048) / 4095).clip(0, 1)
            return values / next((top for top in (1, 255, 4095, 65535) if values.max() <= top), values.max())
    return np.zeros(len(scene.points))
