"""Sharing the time of a run among its stages."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from ml.inputs import Watcher
from ml.training import team

_Item = TypeVar("_Item")


class Period:
    """One stage's part of the time."""

    def __init__(self, title: str, seconds: float, shares: tuple[float, float], watcher: Watcher) -> None:
        self.title, self._end, self._shares, self._watcher = title, time.monotonic() + seconds, shares, watcher

    @property
    def seconds(self) -> float:
        """Those that are left."""
        return self._end - time.monotonic()

    def part(self, start: float, end: float) -> "Period":
        """The stretch between two shares of this period. It is asked for when it begins."""
        shares = self._overall(start), self._overall(end)
        return Period(self.title, self.seconds * (end - start) / (1 - start), shares, self._watcher)

    def report(self, share: float, losses: dict[str, float] | None = None) -> None:
        self._watcher.progress(self._overall(share), self.title, sum(losses.values()) if losses else None)

    def each(self, items: Sequence[_Item], least: int = 0) -> Iterator[_Item]:
        """This process's part of `items`: `least` of them, and as many more as there is time for."""
        for done, item in enumerate(team.shared_out(items)):
            if done < least or self.seconds > 0:
                self.report(done * team.size() / len(items))
                yield item

    def _overall(self, share: float) -> float:
        return self._shares[0] + share * (self._shares[1] - self._shares[0])


class Timetable:
    """Time that a stage leaves over goes to those after it."""

    def __init__(self, weights: dict[str, float], seconds: float, watcher: Watcher) -> None:
        self._weights, self._whole = weights, Period("", seconds, (0, 1), watcher)

    def begin(self, title: str) -> Period:
        titles, total = list(self._weights), math.fsum(self._weights.values())
        start = math.fsum(self._weights[earlier] for earlier in titles[: titles.index(title)]) / total
        period = self._whole.part(start, start + self._weights[title] / total)
        period.title = title
        return period
