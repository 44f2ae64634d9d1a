"""What the judge is told about a pair of fragments, and about a finished instance. All is scaled to about -2..2."""

import numpy as np

from ml.instances.fragments import (
    CENTRE,
    CENTRE_SQUARED,
    COLOUR,
    CONFIDENCE,
    EMBEDDING,
    FACING,
    KIND,
    OBJECTNESS,
    XYZ,
    Fragments,
)
from ml.kinds import KINDS

_LOOKS = 14
PAIR_INPUTS = 3 * _LOOKS + 24 + 2 * len(KINDS)
SINGLE_INPUTS = _LOOKS + 9 + 2 * len(KINDS)


def pair_inputs(f: Fragments, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    area, p, q = f.area[a] + f.area[b], f.mean[a], f.mean[b]
    step = p - q
    both = q + step * (f.area[a] / area).astype(np.float32)[:, None]
    own = _looks(f.area, f.mean, f.low, f.high)
    united = _looks(area, both, np.minimum(f.low[a], f.low[b]), np.maximum(f.high[a], f.high[b]))
    gap = np.maximum(f.low[a] - f.high[b], f.low[b] - f.high[a])
    covered = (-gap).clip(0) / (f.high[a] - f.low[a] + 0.02)
    border, bond, bridge = f.contact_between(a, b).T
    tops, bottoms = np.abs(f.high[a] - f.high[b]), np.abs(f.low[a] - f.low[b])
    relations = [
        _log(np.linalg.norm(gap.clip(0), axis=1), 0.02),
        _log(gap[:, 2], 0.02),
        2 * covered[:, 0] * covered[:, 1],
        2 * covered[:, 2],
        2.0 * (f.component[a] == f.component[b]),
        _log(border, 0.05),
        3 * bond / (border + 0.01),
        _log(bridge, 0.1),
        3 * border / (f.total(f.contact[:, 0])[a] + 0.05),
        2 * border / np.sqrt(f.area[a]).clip(0.1) / 3,
        *_flat_and_up(step[:, XYZ]),
        *_flat_and_up(step[:, CENTRE]),
        *_flat_and_up(p[:, CENTRE] - q[:, XYZ]),
        _log((step[:, EMBEDDING] ** 2).sum(axis=1), 0.3),
        2 * np.abs(step[:, COLOUR]) @ [1, 2, 2],
        2 * np.linalg.norm(step[:, FACING], axis=1),
        2 * np.sqrt(p[:, KIND] * q[:, KIND]).sum(axis=1),
        _log(tops[:, 2], 0.05),
        _log(bottoms[:, 2], 0.05),
        _log(np.minimum(*(tops + bottoms)[:, :2].T), 0.05),
        2 * np.sum(p[:, KIND] * f.names[a], axis=1),
    ]
    return np.hstack(
        [own[a], own[b], united, np.transpose(relations), np.sqrt(both[:, KIND]), _names(f)[a]], dtype="f4"
    )


def single_inputs(f: Fragments, clicks: np.ndarray, guessed: bool) -> np.ndarray:
    """`clicks` counts each fragment's clicks; `guessed` says that the classes were propagated from them."""
    border, bond = f.total(f.contact[:, 0]), f.total(f.contact[:, 1])
    akin = f.total(f.contact[:, 0] * np.equal(*np.append(f.label, -1)[f.links]))
    facts = [
        np.full(len(f), guessed),
        2.0 * (clicks > 0),
        np.log1p(clicks.clip(max=4)),
        3 * f.mean[:, CONFIDENCE] - 2,
        _log(1 - f.mean[:, CONFIDENCE], 0.02),
        4 * bond / (border + 0.05),
        bond / np.sqrt(f.area).clip(0.1),
        akin / np.sqrt(f.area).clip(0.1),
        2 * np.sum(f.mean[:, KIND] * f.names, axis=1),
    ]
    looks = _looks(f.area, f.mean, f.low, f.high)
    return np.hstack([looks, np.transpose(facts).clip(-4, 4), np.sqrt(f.mean[:, KIND]), _names(f)], dtype="f4")


def _names(f: Fragments) -> np.ndarray:
    return 2 * f.names / np.sqrt(f.names.sum(axis=1, keepdims=True).clip(1))


def _log(values: np.ndarray, floor: float) -> np.ndarray:
    return np.log1p(np.maximum(values, 0) / floor) - 1.5


def _flat_and_up(step: np.ndarray) -> list[np.ndarray]:
    return [_log(np.hypot(step[:, 0], step[:, 1]), 0.05), _log(np.abs(step[:, 2]), 0.05)]


def _looks(area: np.ndarray, mean: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """(P, _LOOKS) size, height and facing, and how well the predicted centres agree with the true middle."""
    x, y, z = (high - low).T
    columns = [
        np.log(area + 0.005) / 1.5 + 1,
        *(_log(side, 0.15) for side in (np.maximum(x, y), np.minimum(x, y), z)),
        2 * low[:, 2].clip(-0.2, 2) - 1,
        2 * high[:, 2].clip(0, 3) - 2,
        3 * mean[:, FACING][:, 2] - 1,
        2 * np.linalg.norm(mean[:, FACING], axis=1) - 1,
        mean[:, OBJECTNESS] - 2,
        *_flat_and_up(mean[:, CENTRE] - mean[:, XYZ]),
        *_flat_and_up(np.sqrt((mean[:, CENTRE_SQUARED] - mean[:, CENTRE] ** 2).clip(0))),
        np.log((area + 0.005) / ((x + 0.05) * (y + z + 0.1) + (y + 0.05) * (z + 0.05))) + 1,
    ]
    return np.transpose(columns)
