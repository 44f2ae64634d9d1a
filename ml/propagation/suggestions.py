"""Where the next click should go."""

import numpy as np

from ml.propagation.paths import Paths
from ml.propagation.scene import Scene

_SPREADS = 4
_EVENNESS = 0.7


def doubtful_places(scene: Scene, paths: Paths, label: np.ndarray, doubt: np.ndarray, count: int) -> np.ndarray:
    """Supervoxels amid the most doubtful area, best first and on different objects.

    Doubt about a class that covers little counts for more, since each class matters however small it is.
    """
    regions, index = scene.regions, np.unique(label, return_inverse=True)[1]
    stake = doubt * regions.area / (np.bincount(index, regions.area)[index] + 1) ** _EVENNESS
    reach = paths.averages[0].multiply(np.ones(1))
    places: list[int] = []
    while len(places) < count:
        gain = stake
        for _ in range(_SPREADS):
            gain = stake + reach @ gain
        gain = gain * doubt
        gain[places] = 0
        if gain.max() <= 0:
            break
        places.append(int(gain.argmax()))
        a, b = (
            np.linalg.norm(regions.centre - regions.centre[places[-1]], axis=1),
            np.linalg.norm(scene.embedding - scene.embedding[places[-1]], axis=1),
        )
        stake = stake * (1 - np.exp(-((a / 1.0) ** 2) - (b / 2.5) ** 2))
    return np.array(places, int)
