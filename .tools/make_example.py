"""Remake the bundled example scan, and the clicks and true labels that tests use with it.

Needs Debian's sweethome3d-furniture, or the folder of its libraries as the one argument.
"""

import sys
from pathlib import Path

import numpy as np
import trimesh

import resources
from annotator.io.class_lists import read_classes
from ml.kinds import KINDS, membership
from ml.synthetic.catalogue import DEBIAN_FOLDER, read_catalogue
from ml.synthetic.rooms import generate
from ml.synthetic.scanner import Scanner

SEED = 10499  # beyond the seeds of the training rooms
DATA = Path(__file__).parents[1] / "tests" / "data"

catalogue = read_catalogue(Path(sys.argv[1]) if sys.argv[1:] else DEBIAN_FOLDER)
room = generate(SEED, catalogue, "living", Scanner(tripod=False, spacing=0.027, thoroughness=2, noise=0.5))
kept = (room.kind[room.instance] != KINDS.index("ceiling")) & (room.xyz[:, 2] < 2.3)
xyz, instance = room.xyz[kept], room.instance[kept]
trimesh.PointCloud(xyz, room.rgb[kept]).export(resources.EXAMPLE)

classes = list(read_classes("scannet"))
of_object = [classes[i] for i in membership([c.name for c in classes]).argmax(axis=0)[room.kind]]
semantic = np.array([c.id for c in of_object])[instance]
np.savez_compressed(DATA / "example-truth.npz", semantic=semantic.astype("u1"), instance=(instance + 1).astype("u1"))

rng, rows = np.random.default_rng(SEED), ["x,y,z,class"]
for i in np.flatnonzero(np.bincount(instance) > 100):
    x, y, z = rng.choice(xyz[instance == i])
    rows.append(f"{x:.4f},{y:.4f},{z:.4f},{of_object[i].name}")
(DATA / "example-clicks.csv").write_text("\n".join(rows) + "\n")
