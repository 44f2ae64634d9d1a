"""What the analysis says of each row of a scan."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from annotator.model.layers import count_ids
from annotator.session.cloud import Cloud

if TYPE_CHECKING:
    from ml.survey import Survey


class Features:
    """Each array is made when it is first read."""

    def __init__(self, cloud: Cloud, survey: "Survey") -> None:
        self._cloud, self._survey, self.device = cloud, survey, survey.device
        self.is_prepared = False

    def prepare(self) -> None:
        """Make them all now, so that a window's thread never has to."""
        for name in ("facing", "supervoxels", "offset", "longest_offset", "spacing", "storeys"):
            getattr(self, name)
        self.is_prepared = True

    @cached_property
    def supervoxel(self) -> np.ndarray:
        return self._cloud.scatter(self._survey.supervoxel, np.int32, rest=-1)

    @cached_property
    def supervoxels(self) -> int:
        return count_ids(self.supervoxel) + 1

    @cached_property
    def longest_offset(self) -> float:
        return max(float(np.linalg.norm(each.patches.offset, axis=1).max()) for each in self._survey.analyses)

    @cached_property
    def storeys(self) -> list[tuple[float, float]]:
        """The least and greatest height of each, from the bottom up. No tile spans two."""
        heights = (self._cloud.points[self._cloud.file_rows(tile.own), 2] for tile in self._survey.tiles)
        storeys: list[tuple[float, float]] = []
        for low, high in sorted((float(z.min()), float(z.max())) for z in heights):
            below = storeys.pop() if storeys and low <= storeys[-1][1] else (low, high)
            storeys.append((below[0], max(below[1], high)))
        return storeys

    @cached_property
    def facing(self) -> np.ndarray:
        """Normals 127 long, which is exact enough for shading."""
        return self._cloud.scatter(self._survey.normal(np.int8, 127), np.int8)

    @cached_property
    def offset(self) -> np.ndarray:
        return self._cloud.scatter(self._survey.offset, np.float16)

    @cached_property
    def spacing(self) -> np.ndarray:
        return self._cloud.scatter(self._survey.spacing, np.float16)

    def normal(self) -> np.ndarray:
        return self._cloud.scatter(self._survey.normal(np.float32), np.float32)
