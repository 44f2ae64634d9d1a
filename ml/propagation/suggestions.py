"""Where the next click should go."""

import numpy as np

from ml.propagation.paths import Paths
from ml.propagation.scene import Scene

_SPREADS = 2
_EVENNESS = 0.7


def doubtful_places(
    scene: Scene, paths: Paths, label: np.ndarray, doubt: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Supervoxels amid the most doubtful area, best first and on different objects; and what each promises.

    Doubt about a class that covers little counts for more, since each class matters however small it is.
    """
    regions, index = scene.regions, np.unique(label, return_inverse=True)[1]
    doubt = np.sqrt(doubt)  # On real scans the model is surer than it should be.
    stake = doubt * regions.area / (np.bincount(index, regions.area)[index] + 1) ** _EVENNESS
    promises: dict[int, float] = {}
    while len(promises) < count:
        gain = stake
        for _ in range(_SPREADS):
            gain = stake + paths.averages[0] @ gain
        gain = gain * doubt
        gain[list(promises)] = 0
        place = int(gain.argmax())
        if gain[place] <= 0:
            break
        promises[place] = gain[place]
        apart = np.c_[regions.centre - regions.centre[place], (scene.embedding - scene.embedding[place]) / 2.5]
        stake = stake * (1 - np.exp(-np.sum(apart**2, axis=1)))
    return np.array(list(promises), int), np.array(list(promises.values()))
