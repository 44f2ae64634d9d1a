from dataclasses import replace

import pytest

from ml.backbone import Architecture
from ml.teaching import plan


@pytest.fixture
def brief(monkeypatch):
    """Presets that end after a few steps, however fast the computer is."""
    tiny = Architecture(0.04, (16, 16, 16), 2, separate_objectness=True)
    small = {"passes": 2, "batch": 1, "objectness_batch": 1, "area": 8, "tag_points": 1500, "tag_width": 32}
    monkeypatch.setitem(plan.PRESETS, "fast", replace(plan.PRESETS["fast"], **small))
    monkeypatch.setitem(plan.PRESETS, "paper", replace(plan.PRESETS["paper"], architecture=tiny, **small))
    monkeypatch.setattr("ml.teaching.clicks_stage._VIEWS", 1)
    return plan.PRESETS


@pytest.fixture
def folder(room, tmp_path):
    """Three scans with their classes in a field, and a click list beside each."""
    for name in ("a", "b", "c"):
        room.write_clicks(room.write(tmp_path / "scans" / f"{name}.ply"))
    return tmp_path / "scans"
