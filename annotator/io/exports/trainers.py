"""The preprocessed files of Pointcept, SoftGroup and PointGroup, Mask3D and mmdetection3d."""

import pickle
from typing import Any

import numpy as np

from annotator.io.exports.dataset import SPLITS, Scene
from annotator.io.exports.labelled import check_limit, numbered
from annotator.io.exports.scannet import MOST_OBJECTS, note_foreign_ids, truth
from annotator.model.errors import CorepaintError
from annotator.model.strays import bounds

_SOFTGROUP_S3DIS = "ceiling floor wall beam column window door chair table bookcase sofa board clutter"
_MASK3D_MODES = {"train": "train", "val": "validation", "test": "test"}
_MASK3D_IGNORED = 255


def write_pointcept(scene: Scene) -> None:
    points, labelled = scene.points, scene.labelled
    order = sorted(labelled.classes, key=lambda entry: entry.id)
    arrays = {
        "coord": points.xyz,
        "color": points.rgb,
        "normal": points.normal,
        "segment": points.class_index(order, -1).astype(np.int32),
        "instance": numbered(points.objects(), len(points), 0, -1).astype(np.int32),
    }
    if labelled.preset == "scannet":
        arrays["segment20"] = points.class_index(labelled.trained_classes, -1).astype(np.int32)
    for name, array in arrays.items():
        scene.put(f"{scene.split}/{scene.name}/{name}.npy", array)
    scene.record_order(order)


class _PlainArray:
    """Unpickles as an array under any NumPy. NumPy 2's own pickles fail in the old environments of these trainers."""

    def __init__(self, array: np.ndarray) -> None:
        self.array = array

    def __reduce__(self) -> tuple[Any, ...]:
        return np.ndarray, (self.array.shape, self.array.dtype.str, bytearray(self.array.tobytes()))


def write_softgroup(scene: Scene) -> None:
    import torch

    points, labelled = scene.points, scene.labelled
    if labelled.preset == "s3dis":
        order = [labelled.classes.named(name) for name in _SOFTGROUP_S3DIS.split()]
    else:
        order = sorted(labelled.trained_classes, key=lambda entry: entry.has_instances)
    centre = points.xyz.mean(axis=0, dtype=float)
    arrays = (
        (points.xyz - centre).astype(np.float32),
        points.rgb / np.float32(127.5) - 1,
        points.class_index(order, -100).astype(float),
        numbered(points.objects(order), len(points), 0, -100).astype(float),
    )
    with scene.open(f"{scene.split}/{scene.name}_inst_nostuff.pth") as file:
        try:
            torch.save(tuple(map(_PlainArray, arrays)), file)
        except RuntimeError as error:  # how torch reports a failed write
            raise OSError(str(error)) from error
    scene.record_order(order)
    scene.record["centre"] = centre.tolist()


def write_mask3d(scene: Scene) -> None:
    import yaml

    points, labelled, mode = scene.points, scene.labelled, _MASK3D_MODES[scene.split]
    if any(entry.id == _MASK3D_IGNORED for entry in labelled.classes):
        raise CorepaintError(f"Mask3D takes the class id {_MASK3D_IGNORED} for unlabelled; give that class another")
    check_limit(len(labelled.classes), _MASK3D_IGNORED - 1, "the number of classes", "Mask3D")
    objects = points.objects()
    check_limit(len(objects), MOST_OBJECTS, "the number of objects", "Mask3D")
    check_limit(int(points.segment.max()), 2**24, "the number of supervoxels", "Mask3D's float32")
    instance = numbered(objects, len(points), 0, -1)
    columns = [
        points.xyz,
        points.rgb,
        points.normal,
        points.segment[:, None],
        points.semantic[:, None],
        instance[:, None],
    ]
    scene.put(f"instance_gt/{mode}/{scene.name}.txt", truth(points.semantic, instance + 1, "Mask3D"))
    scene.put(f"{mode}/{scene.name}.npy", np.concatenate(columns, axis=1, dtype=np.float32))
    shares = np.array([np.bincount(channel, minlength=256) for channel in points.rgb.T]) / len(points)
    mean, square = ((shares @ np.linspace(0, 1, 256) ** power).tolist() for power in (1, 2))
    scene.record["entry"] = {"file_len": len(points), "color_mean": mean, "color_std": square}  # Mask3D's own misnomer

    def put_yaml(name: str, data: Any) -> None:
        scene.put(name, yaml.safe_dump(data), shared=True)

    root = scene.folder.resolve().as_posix()
    entries: dict[str, list[dict[str, Any]]] = {mode: [] for mode in _MASK3D_MODES.values()}
    for name, record in scene.records.items():
        mode = _MASK3D_MODES[record["split"]]
        paths = {
            "filepath": f"{root}/{mode}/{name}.npy",
            "instance_gt_filepath": f"{root}/instance_gt/{mode}/{name}.txt",
            "raw_filepath": f"{name}/{record['scan']}",  # the loader takes the scene's name from the folder
        }
        entries[mode].append({"scene": name, "sub_scene": 0, **paths, **record["entry"]})
    for mode, listed in (entries | {"train_validation": entries["train"] + entries["validation"]}).items():
        put_yaml(f"{mode}_database.yaml", listed)
    trained = entries["train"] or entries["validation"] or entries["test"]
    mean, square = (np.mean([entry[key] for entry in trained], axis=0) for key in ("color_mean", "color_std"))
    put_yaml("color_mean_std.yaml", {"mean": mean.tolist(), "std": np.sqrt((square - mean**2).clip(1e-6)).tolist()})
    labels = {
        c.id: {"name": c.name, "color": list(c.colour), "validation": c in labelled.trained_classes}
        for c in labelled.classes
    }
    put_yaml("label_database.yaml", {0: {"name": "empty", "color": [0, 0, 0], "validation": False}, **labels})
    scene.record_order(labelled.trained_classes)


def write_mmdet3d(scene: Scene) -> None:
    points, file = scene.points, f"{scene.name}.bin"
    scene.put(f"points/{file}", np.concatenate([points.xyz, points.rgb], axis=1, dtype="<f4"))
    scene.put(f"semantic_mask/{file}", points.semantic.astype("<i8"))
    scene.put(f"instance_mask/{file}", numbered(points.objects(), len(points), 1, 0).astype("<i8"))
    things = [entry for entry in scene.labelled.trained_classes if entry.has_instances]
    boxes = []
    for entry in points.objects(things):
        low, high = bounds(points.xyz[entry.rows])
        box = [*((low + high) / 2).tolist(), *(high - low).tolist()]
        boxes.append({"bbox_3d": box, "bbox_label_3d": things.index(entry.label)})
    scene.record["entry"] = {
        "lidar_points": {"num_pts_feats": 6, "lidar_path": file},
        "pts_semantic_mask_path": file,
        "pts_instance_mask_path": file,
        "axis_align_matrix": np.eye(4).tolist(),
        "instances": boxes,
    }
    about = {"categories": {c.name: i for i, c in enumerate(things)}, "dataset": "scannet", "info_version": "1.1"}
    for split in SPLITS:
        listed = [record["entry"] for record in scene.records.values() if record["split"] == split]
        scene.put(f"scannet_infos_{split}.pkl", pickle.dumps({"metainfo": about, "data_list": listed}, 2), shared=True)
    scene.record_order(things)
    note_foreign_ids(scene)
