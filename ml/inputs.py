"""What callers hand to the method. Importing this loads neither torch nor numba."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Protocol

import numpy as np

Progress = Callable[[float, str], None]
"""Called with the share done and the step's name. It may raise to cancel the job."""


def silent(share: float, step: str) -> None:
    """The progress callback of callers that show none."""


class MethodError(Exception):
    """A damaged model or a missing device. The message is one line for the user."""


class Category(Protocol):
    """A class that can be clicked."""

    @property
    def id(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def has_instances(self) -> bool: ...


@dataclass(frozen=True, eq=False)
class Clicks:
    """Labelled points, each listed once. A brush stroke is simply many of them."""

    point: np.ndarray
    """(K,) indices of points."""
    label: np.ndarray
    """(K,) class ids."""
    mark: np.ndarray
    """(K,) 0 for a plain click. A "new object" click has a positive number: different numbers, different objects."""

    @cached_property
    def key(self) -> tuple[bytes, ...]:
        """Equal for equal clicks."""
        return tuple(column.astype(np.int64).tobytes() for column in (self.point, self.label, self.mark))


@dataclass(frozen=True, eq=False)
class Semantics:
    """The classes of a scan's points, or of those that one tile owns."""

    label: np.ndarray
    """Class ids; 0 is unlabelled."""
    confidence: np.ndarray
    """The chance that the class is right."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Semantics) and all(map(np.array_equal, vars(self).values(), vars(other).values()))


@dataclass(frozen=True)
class Settings:
    """How classes are found, and split into instances."""

    method: Literal["aoia", "bfs"] = "aoia"
    epsilon: float = 0.05
    """Width of the influence kernel (eq. 6), in metres."""
    radius: float = 0.05
    """Points nearer than this are grouped (Algorithm 1), in metres."""
    core_threshold: int = 2
    """The least objectness, 0 to 4, of a core point."""
    projection: bool = True
    """Group core points as seen from above."""
    join: bool = True
    """Let the model join AOIA's clusters where they are parts of one object."""
    guess: bool = False
    """Start from what the model recognises; clicks then correct that."""


@dataclass(frozen=True, eq=False)
class LabelledScan:
    """What the user has said of one scan. Positions are as `ml.pipeline.analyse` takes them."""

    name: str
    xyz: np.ndarray
    rgb: np.ndarray | None
    label: np.ndarray
    """Class ids; 0 where the user said nothing."""
    instance: np.ndarray
    """The objects that the user drew or accepted; 0 elsewhere."""
    complete: bool
    """Whether `label` is all that there is to know. If not, it is spread to the other points first."""
    tags: frozenset[int] = frozenset()
    """The classes that occur, for a scan without labelled points."""


def _ignore(*_: object) -> None:
    """For callers that do not look."""


@dataclass(frozen=True)
class Watcher:
    """Who follows a run of training."""

    progress: Callable[[float, str, float | None], None] = _ignore
    """The share done, the stage's name and its present loss."""
    remark: Callable[[str], None] = _ignore
    keep: Callable[[str, LabelledScan], None] | None = None
    """Is handed the labels that each stage makes, with the stage's name."""
