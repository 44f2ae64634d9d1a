"""The generator and the training command, at a tiny size and without the furniture libraries."""

import zipfile

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from ml.kinds import KINDS
from ml.model import load_model
from ml.synthetic.catalogue import Catalogue, read_catalogue
from ml.synthetic.dice import Dice
from ml.synthetic.rooms import generate
from ml.synthetic.scanner import Scanner
from ml.training.loop import Schedule, fit
from ml.training.recipe import Recipe, train

QUICK = Scanner(tripod=False, spacing=0.04, thoroughness=0.4)


@pytest.mark.parametrize(
    ("purpose", "kind"), [("kitchen", "counter"), ("bedroom", "bed"), ("meeting", "chair"), ("bathroom", "toilet")]
)
def test_rooms_hold_what_they_are_for(purpose, kind):
    room = generate(1, Catalogue({}), purpose, QUICK)
    assert {"wall", "floor", kind} <= {KINDS[k] for k in room.kind}
    assert np.abs(room.xyz[room.kind[room.instance] == KINDS.index("floor"), 2]).mean() < 0.03


def test_a_seed_makes_the_same_room():
    np.testing.assert_equal(*(vars(generate(2, Catalogue({}), scanner=QUICK)) for _ in range(2)))


def test_catalogue_shapes_get_their_real_size_with_z_up(tmp_path):
    entry = {"name": "Chair", "category": "Living room", "model": "/a.obj", "width": 40, "depth": 50, "height": 90}
    with zipfile.ZipFile(tmp_path / "mine.sh3f", "w") as library:
        library.writestr("PluginFurnitureCatalog.properties", "\n".join(f"{k}#1={v}" for k, v in entry.items()))
        library.writestr("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\nf 1 2 4\n")
    np.testing.assert_allclose(read_catalogue(tmp_path).draw(Dice(0), "chair").size, [0.4, 0.5, 0.9], rtol=0.13)


def test_training_learns_and_a_resumed_run_equals_an_unbroken_one(tmp_path):
    def run(checkpoint, until=None):
        torch.manual_seed(0)
        network = torch.nn.Linear(16, 16)

        def losses(step, rng):
            x = torch.from_numpy(rng.normal(size=(32, 16))).float()
            return {"error": (network(x) - x).square().mean()}

        fit(network, losses, Schedule(150, 0.05), tmp_path / checkpoint, until)
        return network.weight.detach()

    whole = run("whole")
    assert not torch.equal(run("broken", until=60), whole)
    assert torch.equal(run("broken"), whole)
    assert (whole - torch.eye(16)).abs().max() < 0.1


def test_the_whole_recipe_gives_a_model_and_repeats_no_work(tmp_path):
    recipe = Recipe(rooms=2, backbone_steps=3, propagation_steps=4, judge_steps=4)
    train(recipe, Catalogue({}), tmp_path / "work", tmp_path / "first", "cpu")
    written = {path: path.stat().st_mtime_ns for path in (tmp_path / "work").rglob("*.safetensors")}
    train(recipe, Catalogue({}), tmp_path / "work", tmp_path / "second", "cpu")
    assert all(path.stat().st_mtime_ns == time for path, time in written.items())
    first = {name: value.float() for name, value in load_file(tmp_path / "first" / "weights.safetensors").items()}
    torch.testing.assert_close(dict(load_model(tmp_path / "second").state_dict()), first, rtol=0, atol=0)
