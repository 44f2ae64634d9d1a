"""Models that a released version saved. `version1` holds a card as it wrote it, and the shapes of its weights."""

import json
import shutil
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from annotator import Session
from ml.model import load_model

DATA = Path(__file__).parent / "version1"


def test_version_1_opens_whole(room, tmp_path):
    rng, shapes = np.random.default_rng(0), json.loads((DATA / "shapes.json").read_text())
    weights = {name: rng.normal(0, 0.05, shape).astype("f2") for name, shape in shapes.items()}
    save_file(weights, tmp_path / "weights.safetensors")
    shutil.copy(DATA / "model.json", tmp_path)
    np.testing.assert_equal({name: value.numpy() for name, value in load_model(tmp_path).state_dict().items()}, weights)
    session = Session.open(room.write(tmp_path / "room.ply"), model=tmp_path)
    rows = [session.click(room.floor, "ground"), session.click(room.table, "crate")]
    assert session.result().semantic[rows].tolist() == [1, 7] and session.result().semantic.all()
