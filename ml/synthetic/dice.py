"""Seeded random choices, in the words that furniture is described in."""

import colorsys
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

T = TypeVar("T")


class Dice:
    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)

    def __call__(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def count(self, least: int, most: int) -> int:
        return int(self.rng.integers(least, most + 1))

    def pick(self, options: Sequence[T]) -> T:
        return options[self.count(0, len(options) - 1)]

    def paint(self, *families: str) -> np.ndarray:
        """A surface finish: red, green, blue, strength of its pattern, and how often a depth sensor misses it."""
        hue, saturation, value, pattern = _FAMILIES[self.pick(families or _USUAL)]
        brightness = self(*value)
        missed = self(0, 0.7) if self.chance(0.15 if brightness < 0.2 else 0.01) else 0.0
        rgb = colorsys.hsv_to_rgb(self(*hue), self(*saturation), brightness)
        return np.array([*rgb, pattern * self(0, 1) ** 2, missed], np.float32)


_FAMILIES = {  # hue, saturation, value, strongest pattern
    "white": ((0.05, 0.2), (0, 0.15), (0.7, 0.95), 0.06),
    "pale": ((0.05, 0.16), (0.05, 0.35), (0.55, 0.9), 0.12),
    "wood": ((0.04, 0.11), (0.3, 0.7), (0.22, 0.75), 0.25),
    "grey": ((0, 1), (0, 0.12), (0.3, 0.7), 0.2),
    "dark": ((0, 1), (0, 0.35), (0.06, 0.25), 0.3),
    "fabric": ((0, 1), (0.05, 0.5), (0.2, 0.7), 0.5),
    "busy": ((0, 1), (0.05, 0.7), (0.25, 0.85), 1.0),
}
_USUAL = ("white", "pale", "wood", "wood", "grey", "dark", "fabric")
