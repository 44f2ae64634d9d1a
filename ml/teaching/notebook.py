"""The work folder of a run: the user's rooms, thinned, and what each stage has made of them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file

from ml.analysis import standard_surface
from ml.geometry.grid import majority
from ml.geometry.supervoxels import supervoxels
from ml.geometry.surface import Surface
from ml.geometry.tiling import blocks
from ml.inputs import LabelledScan
from ml.training.library import LabelledSurface, load_surface, save_arrays, save_surface

_FEWEST_CELLS = 200


@dataclass(frozen=True, eq=False)
class Page:
    """One room, or one tile of a building. The arrays have a row for each cell."""

    name: str
    surface: Surface
    label: np.ndarray
    instance: np.ndarray
    complete: bool
    tags: np.ndarray
    """The ids of the classes that are known to occur."""
    region: np.ndarray
    """Supervoxels, for a page that is not complete."""


class Notebook:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def pages(self) -> list[str]:
        return sorted(path.stem for path in (self.folder / "pages").glob("*.safetensors"))

    def has(self, stage: str, page: str) -> bool:
        return self._path(stage, page).exists()

    def add(self, number: int, scan: LabelledScan, cell_size: float) -> None:
        tiles = blocks(scan.xyz, share=0.5)
        for i, part in enumerate(tiles):
            label, instance = scan.label[part.rows], scan.instance[part.rows]
            if not label.any() and not scan.tags:
                continue
            rgb = None if scan.rgb is None else scan.rgb[part.rows]
            surface, cell, _ = standard_surface(scan.xyz[part.rows], rgb, cell_size)
            if len(surface.xyz) < _FEWEST_CELLS:
                continue
            label = majority(cell, label, (label > 0) + 1e-6)
            arrays = {
                "name": np.frombuffer((scan.name + f"-{i + 1}" * (len(tiles) > 1)).encode(errors="replace"), np.uint8),
                "label": label,
                "instance": majority(cell, instance) * (label > 0),
                "complete": np.array([scan.complete]),
                "tags": np.array(sorted(scan.tags) or np.unique(label[label > 0]), np.int32),
                "region": np.zeros(0, np.int32) if scan.complete else supervoxels(surface),
            }
            save_surface(self._path("pages", f"{number:06}-{i:04}"), surface, arrays)
        self.write("scans", str(number), {"tiles": np.array(len(tiles))})

    def page(self, page: str) -> Page:
        surface, arrays = load_surface(self._path("pages", page))
        name, complete = arrays.pop("name").tobytes().decode(), bool(arrays.pop("complete")[0])
        return Page(name, surface, complete=complete, **arrays)

    def facts(self, page: str) -> tuple[bool, bool]:
        """Whether a page is complete, and whether any of its cells is labelled."""
        with safe_open(self._path("pages", page), "numpy") as file:
            return bool(file.get_tensor("complete")[0]), bool(file.get_tensor("label").any())

    def write(self, stage: str, page: str, arrays: dict[str, np.ndarray]) -> None:
        save_arrays(self._path(stage, page), arrays)

    def read(self, stage: str, page: str) -> dict[str, np.ndarray]:
        return load_file(self._path(stage, page))

    def room(self, stage: str, page: str) -> LabelledSurface:
        return LabelledSurface(self.page(page).surface, **self.read(stage, page))

    def _path(self, stage: str, page: str) -> Path:
        return self.folder / stage / f"{page}.safetensors"
