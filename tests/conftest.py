"""Fixtures for all tests: a private data folder, and a small generated room."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pytest

WALL, FLOOR, CHAIR, SOFA, TABLE = 1, 2, 5, 6, 7


@pytest.fixture(autouse=True)
def user_home(tmp_path_factory, monkeypatch):
    """No test touches the real user's settings or work."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("COREPAINT_HOME", str(home))
    return home


@dataclass(frozen=True)
class Room:
    """A floor, two walls, two chairs (objects 1 and 2) and a table (object 3), all well apart."""

    xyz: np.ndarray
    rgb: np.ndarray
    label: np.ndarray
    object: np.ndarray

    chairs = ((0.7, 0.8, 0.45), (1.7, 0.8, 0.45))
    """The middle of each seat."""
    table = (1.6, 2.0, 0.75)
    floor = (2.6, 0.4, 0.0)
    wall = (0.8, 3.0, 1.3)

    def write(self, path, colour=True, xyz=None, faces=(), **extra):
        """As a binary PLY that carries the true classes and objects."""
        columns = dict(zip("xyz", (self.xyz if xyz is None else xyz).T.astype("<f8"), strict=True))
        if colour:
            columns |= dict(zip(("red", "green", "blue"), self.rgb.T, strict=True))
        columns |= {"label": self.label, "object_id": self.object, **extra}
        kinds = {"f8": "double", "f4": "float", "u1": "uchar", "i4": "int"}
        head = ["ply", "format binary_little_endian 1.0", f"element vertex {len(self.xyz)}"]
        head += [f"property {kinds[values.dtype.str[1:]]} {name}" for name, values in columns.items()]
        head += [f"element face {len(faces)}", "property list uchar int vertex_indices"] if len(faces) else []
        body = np.rec.fromarrays(list(columns.values())).tobytes()
        body += b"".join(b"\3" + np.array(face, "<i4").tobytes() for face in faces)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes("\n".join([*head, "end_header\n"]).encode() + body)
        return path

    def clicks(self):
        named = [(self.floor, "floor"), (self.wall, "wall"), (self.table, "table")]
        return named + [(seat, "chair") for seat in self.chairs]

    def write_clicks(self, scan):
        lines = ["x,y,z,class", *(f"{x},{y},{z},{name}" for (x, y, z), name in self.clicks())]
        scan.with_suffix(".clicks.csv").write_text("\n".join(lines))


def _sheet(low, high, step):
    """Points on a rectangle whose corners agree along one axis."""
    axes = [np.linspace(a, b, round((b - a) / step) + 1) for a, b in zip(low, high, strict=True)]
    return np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, 3)


def _furniture(top, width, depth, back=0.0):
    (x, y, z), step = top, 0.03
    left, right, front, rear = x - width / 2, x + width / 2, y - depth / 2, y + depth / 2
    sheets = [_sheet((left, front, z), (right, rear, z), step)]
    sheets += [_sheet((side, front, 0.04), (side, rear, z - step), step) for side in (left, right)]
    return np.vstack(sheets + ([_sheet((left, rear, z + step), (right, rear, z + back), step)] if back else []))


@pytest.fixture(scope="session")
def room():
    parts = [
        (_sheet((0, 0, 0), (3.4, 3, 0), 0.06), (150, 130, 100), FLOOR, 0),
        (_sheet((0, 3, 0.06), (3.4, 3, 2.4), 0.06), (220, 220, 210), WALL, 0),
        (_sheet((0, 0, 0.06), (0, 2.94, 2.4), 0.06), (220, 220, 210), WALL, 0),
        (_furniture(Room.chairs[0], 0.45, 0.45, 0.42), (180, 40, 40), CHAIR, 1),
        (_furniture(Room.chairs[1], 0.45, 0.45, 0.36), (180, 40, 40), CHAIR, 2),
        (_furniture(Room.table, 1.2, 0.66), (60, 80, 160), TABLE, 3),
    ]
    xyz = np.vstack([part[0] for part in parts])
    rgb, label, objects = (np.repeat([p[i] for p in parts], [len(p[0]) for p in parts], axis=0) for i in (1, 2, 3))
    xyz += np.random.default_rng(0).normal(0, 0.002, xyz.shape)
    return Room(xyz, rgb.astype("u1"), label.astype("<i4"), objects.astype("<i4"))


@pytest.fixture(scope="session")
def _analyses():
    return {}


@pytest.fixture
def room_file(room, tmp_path, monkeypatch, _analyses):
    """The room as a file. The same points are analysed only once in a run."""
    from ml import pipeline

    analyse = pipeline.analyse

    def remembered(xyz, rgb, model, device, progress):
        key = hashlib.sha256(xyz.tobytes()).digest(), rgb is None, model, device
        if key not in _analyses:
            _analyses[key] = analyse(xyz, rgb, model, device, progress)
        return _analyses[key]

    monkeypatch.setattr(pipeline, "analyse", remembered)
    return room.write(tmp_path / "scans" / "room.ply")


@pytest.fixture
def clicked(room, room_file):
    """A session with one click on each object, the floor and a wall."""
    from annotator import Session

    session = Session.open(room_file, "scannet")
    for place, name in room.clicks():
        session.click(place, name)
    session.result()
    return session


@pytest.fixture
def labelled(room_file):
    """A session that starts from the room's true labels, so that tests know its objects."""
    from annotator import Session

    session = Session.open(room_file, "scannet")
    session.load_labels("label", "object_id")
    session.result()
    return session


@pytest.fixture(scope="session")
def same_labels():
    def check(first, second):
        for name in ("semantic", "instance", "confidence", "objectness", "core"):
            np.testing.assert_array_equal(getattr(first, name), getattr(second, name), name)

    return check
