"""How much of everything a run of training does."""

from dataclasses import dataclass
from typing import Literal

from ml.backbone import PAPER, Architecture


@dataclass(frozen=True)
class Plan:
    """The defaults are the `fast` preset."""

    architecture: Architecture | None = None
    """Of U-Nets that start from scratch. None continues from the given model's."""
    batch: int = 2
    area: float = 22.0
    """Square metres of surface in each part of a batch."""
    passes: int = 120
    """The most times that each stage of the main U-Net sees a room."""
    rate: float = 0.001
    muon: bool = True
    first_objects: Literal["bfs", "model"] = "model"
    """Where the first pseudo instances come from."""
    select: bool = True
    """Optimal sample selection."""
    recomposed: int = 5000
    objectness_batch: int = 4
    clicks: Literal["spread", "xmfr", "otoc"] = "spread"
    """How clicks become classes for every point."""
    tag_points: int = 8000
    tag_width: int = 64
    """MMA's points a scan, and the width of its features."""


PRESETS = {
    "fast": Plan(),
    "paper": Plan(PAPER, 8, 150.0, 384, 0.001, False, "bfs", True, 5000, 16, "xmfr", 40_000, 256),
}
