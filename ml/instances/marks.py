"""Clicks that say "this is a new object"."""

import numpy as np

from ml.geometry.grid import majority, number
from ml.geometry.neighbours import nearest
from ml.instances.aoia import Foreground

_ELSEWHERE = 0.3  # metres


def obey_marks(points: Foreground, instance: np.ndarray, clicked: np.ndarray, mark: np.ndarray) -> np.ndarray:
    """Split instances so that different marks are different objects, and join those of one mark and class.

    In an instance with a mark, the plain clicks that lie well away from every mark stand for one more object.
    """
    place, result, fresh = points.xyz + 0.6 * points.offset, instance.astype(np.int64), int(instance.max()) + 1
    named = number(mark.astype(np.int64) << 32 | points.label[clicked])[0]
    for whole in np.unique(instance[clicked[mark > 0]]):
        members, inside = np.flatnonzero(instance == whole), instance[clicked] == whole
        away = nearest(place[clicked[inside & (mark > 0)]], 1, place[clicked])[0][:, 0] > _ELSEWHERE
        seeds = np.flatnonzero(inside & ((mark > 0) | away))
        owner = np.where(mark[seeds] > 0, fresh + named[seeds], whole)
        patch = number(points.supervoxel[members])[0]
        result[members] = majority(patch, owner[nearest(place[clicked[seeds]], 1, place[members])[1][:, 0]])[patch]
        result[clicked[seeds]] = owner
    return number(result)[0]
