"""From each point's class to its object."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from ml.analysis import Analysis
from ml.geometry.grid import majority, number
from ml.inputs import Category, Settings
from ml.instances.aoia import Foreground, aoia
from ml.instances.bfs import by_class
from ml.instances.fragments import Fragments, describe_fragments

_THINNING = 0.05  # metres by which thinning widens the gaps between points


@dataclass(frozen=True, eq=False)
class Clusters:
    core: np.ndarray
    cluster: np.ndarray
    fragments: Fragments


def thing_index(label: np.ndarray, classes: list[Category]) -> np.ndarray:
    """Each point's place in `classes`, which are in the order of their ids, if its class has instances; else -1."""
    ids = np.array([c.id for c in classes if c.has_instances], np.int64)
    places = np.flatnonzero([c.has_instances for c in classes])
    return _places(label.astype(np.int32, copy=False), ids, places, np.empty(len(label), np.int32))


@njit(cache=True, nogil=True)
def _places(label: np.ndarray, ids: np.ndarray, places: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Small ids, which nearly all are, need no search."""
    table = np.full(1 << 12, -1, np.int32)
    table[ids[ids < len(table)]] = places[ids < len(table)]
    for i, wanted in enumerate(label):
        if wanted < len(table):
            found[i] = table[wanted]
        else:
            at = np.searchsorted(ids, wanted)
            found[i] = places[at] if at < len(ids) and ids[at] == wanted else -1
    return found


def connected(points: Foreground, radius: float) -> np.ndarray:
    """Algorithm 1 on the unshifted points."""
    return by_class(points.xyz, points.label, radius + _THINNING)


def foreground(
    analysis: Analysis, label: np.ndarray, confidence: np.ndarray, alone: np.ndarray | None = None
) -> tuple[Foreground, np.ndarray]:
    """Thin the points whose `label` is not negative. Also returns each point's row, or -1.

    The points listed in `alone` get rows of their own.
    """
    patches = analysis.patches
    apart = np.zeros(len(label), bool)
    apart[[] if alone is None else alone] = True
    row = np.full(len(label), -1, np.int32)
    first, count = _rows(patches.of_point, label.astype(np.int32, copy=False), apart, len(patches.xyz), row)
    patch = patches.of_point[first]
    xyz, area, offset, objectness, supervoxel = (
        values.take(patch, axis=0)
        for values in (patches.xyz, patches.point_area, patches.offset, patches.objectness, patches.supervoxel)
    )
    return Foreground(xyz, label[first], area * count, offset, objectness, supervoxel, confidence[first]), row


@njit(cache=True, nogil=True)
def _rows(
    patch: np.ndarray, label: np.ndarray, apart: np.ndarray, patches: int, row: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct (patch, label) pairs in `row`. Each patch keeps a chain of its rows, nearly always of one."""
    newest, older = np.full(patches, -1, np.int32), np.empty(len(label), np.int32)
    first, count = np.empty(len(label), np.int32), np.empty(len(label), np.float32)
    rows = 0
    for i in range(len(label)):
        if label[i] < 0:
            continue
        found = -1 if apart[i] else newest[patch[i]]
        while found >= 0 and label[first[found]] != label[i]:
            found = older[found]
        if found < 0:
            found, first[rows], count[rows] = rows, i, 0
            if not apart[i]:
                older[found], newest[patch[i]] = newest[patch[i]], found
            rows += 1
        row[i] = found
        count[found] += 1
    return first[:rows], count[:rows]


def find_clusters(analysis: Analysis, points: Foreground, names: np.ndarray, settings: Settings) -> Clusters:
    """AOIA, with its clusters cut along supervoxel borders and gaps; or, for the `bfs` method, Algorithm 1 alone."""
    component = connected(points, settings.radius if settings.method == "bfs" else Settings.radius)
    if settings.method == "bfs":
        core = cluster = component
    else:
        core, cluster = aoia(points, component, settings)
        smooth = number(points.supervoxel.astype(np.int64) << 32 | component)[0]
        cluster = number(majority(smooth, cluster, points.area)[smooth].astype(np.int64) << 32 | component)[0]
    fragments = describe_fragments(
        points, cluster, component, names, analysis.scene, analysis.encoding.affinity.numpy()
    )
    return Clusters(core, cluster, fragments)
