"""What callers hand to the method. Importing this loads neither torch nor numba."""

from collections.abc import Callable
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Settings:
    """How classes are split into instances."""

    method: Literal["aoia", "bfs"] = "aoia"
    epsilon: float = 0.05
    """Width of the influence kernel (eq. 6), in metres."""
    radius: float = 0.05
    """Points nearer than this are grouped (Algorithm 1), in metres."""
    core_threshold: int = 2
    """The least objectness, 0 to 4, of a core point."""
    projection: bool = False
    """Group core points as seen from above."""
