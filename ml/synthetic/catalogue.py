"""Real furniture shapes, read from the Sweet Home 3D libraries of Debian's `sweethome3d-furniture`."""

import io
import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import trimesh

from ml.inputs import MethodError
from ml.synthetic.dice import Dice
from ml.synthetic.shapes import Mesh

DEBIAN_FOLDER = Path("/usr/share/sweethome3d/furniture")
_DETAIL = 0.02  # metres; no scanner here resolves more

_GROUPS = {  # the first pattern that matches "category/name" wins
    "office chair": r"Office/(Chair|Armchair)$",
    "armchair": r"/(Modern |Winchester |Rattan )?armchair$",
    "stool": r"/(Bar chair|Bar stool|Stool)$",
    "chair": r"Living room/(Chair.*|(Oak|Osaka|Plastic|Folding) chair)$|Cafe chair|Teck chair",
    "sofa": r"Living room/.*(sofa|couch)|Rattan sofa|/Convertible sofa",
    "coffee table": r"Coffee table|Rattan table",
    "nightstand": r"Bedside table",
    "desk": r"Office/(Desk|Desk table|Wooden desk)$",
    "table": r"Living room/(Table.*|(Black|Oak|Round|Folding|Bar) table)$|Office/Wooden.*table|Cafe table",
    "bed": r"Bedroom/(Bed|(Bunk|Captain's|Child|Day|Iron|Hospital) bed)$",
    "bookshelf": r"bookcase$|/(Vertical )?shelves$",
    "cabinet": r"Wardrobe|Cupboard|/Chest$|Dresser|Filing cabinet|TV stand|High cabinet",
    "refrigerator": r"fridge$|Refrigerator",
    "toilet": r"Toilets unit",
    "sink": r"Washbasin|/Basin|Small lavatory",
    "bathtub": r"/Bath$|Corner bathtub",
    "furniture": r"piano|/Bench|Puff|Pool table|Football table|Table tennis$|Clothes rack|Crib|trash ?can|Dustbin",
    "radiator": r"Radiator",
    "appliance": r"washing machine|Dryer machine|Large stove|Water cooler|Safe$",
    "plant": r"Living room/.*(plant|Ficus|Yucca|Spathi|lily|Tulips|Flowers|Orchids|Bonsai)",
    "lamp": r"Lights/(Desk lamp|Lamp|Little lamp|Pedestal)",
    "hanging": r"Hanging clothes|/Suit$|Towel|Extinguisher|dispenser|Urinal|Internal unit|Intercom|Wall light|Dart",
    "large": r"Backpack|Suitcase|box$|Crate|basket|guitar|ladder|bike$|Bicycle|Treadmill|Clothes horse|Trunck|Broom",
    "small": r"^(Kitchen|Office|Bedroom|Miscellaneous|Living room)/",
}


@dataclass(frozen=True)
class Catalogue:
    """Shapes by group, as (F, 3, 3) corners and each triangle's material. Empty, it leaves rooms procedural."""

    groups: dict[str, list[tuple[np.ndarray, np.ndarray]]]

    def draw(self, dice: Dice, group: str, chance: float = 1, *families: str) -> Mesh | None:
        """With the given chance, a shape of the group in new colours and slightly new proportions."""
        if group not in self.groups or not dice.chance(chance):
            return None
        corners, material = dice.pick(self.groups[group])
        main = dice.paint(*families)
        paints = np.array([main, *(main if dice.chance(0.5) else dice.paint() for _ in range(3))])
        mirror = dice.pick([-1, 1])
        return Mesh(corners, paints[material % 4]).scaled(mirror * dice(0.88, 1.12), dice(0.9, 1.1), dice(0.92, 1.08))


def read_catalogue(folder: Path) -> Catalogue:
    libraries = sorted(folder.glob("*.sh3f"))
    if not libraries:
        raise MethodError(f"{folder}: no .sh3f furniture libraries; install Debian's sweethome3d-furniture")
    groups = defaultdict(list)
    for library in libraries:
        with zipfile.ZipFile(library) as archive:
            for entry in _entries(archive.read("PluginFurnitureCatalog.properties").decode("latin-1")):
                title = f"{entry['category']}/{entry['name']}"
                group = next((g for g, pattern in _GROUPS.items() if re.search(pattern, title, re.IGNORECASE)), None)
                size = np.array([float(entry[side]) for side in ("width", "depth", "height")]) / 100
                if group and (group != "small" or (0.12 < size.max() < 0.62 and size[2] > 0.06)):
                    groups[group].append(_shape(archive.read(entry["model"].lstrip("/")), entry, size))
    return Catalogue(dict(groups))


def _entries(properties: str) -> list[dict[str, str]]:
    entries: dict[str, dict[str, str]] = defaultdict(dict)
    for key, number, value in re.findall(r"^(\w+)#(\d+)=(.*)$", properties, re.MULTILINE):
        entries[number][key] = value.strip()
    return list(entries.values())


def _shape(obj: bytes, entry: dict[str, str], size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scene = trimesh.load_scene(io.BytesIO(obj), "obj", skip_materials=True, process=False)
    meshes = sorted((g for g in scene.geometry.values() if isinstance(g, trimesh.Trimesh)), key=lambda g: -g.area)
    material = np.repeat(np.arange(len(meshes)), [len(m.faces) for m in meshes])
    rotation = np.array(entry.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float).reshape(3, 3)
    points = (np.concatenate([m.triangles for m in meshes]).reshape(-1, 3) @ rotation.T)[:, [0, 2, 1]]
    points = (points - points.min(axis=0)) / np.ptp(points, axis=0) * size - [size[0] / 2, 0, 0]
    cell = np.unique(np.round(points / _DETAIL).astype(int) @ [1 << 40, 1 << 20, 1], return_inverse=True)[1]
    merged = np.stack([np.bincount(cell, axis) for axis in points.T], axis=1) / np.bincount(cell)[:, None]
    faces = np.sort(cell.reshape(-1, 3), axis=1)
    kept = np.unique(faces @ [1 << 40, 1 << 20, 1], return_index=True)[1]
    kept = kept[(np.diff(faces[kept], axis=1) > 0).all(axis=1)]
    return merged[faces[kept]].astype(np.float32), material[kept]
