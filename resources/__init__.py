"""Files shipped with the program: class presets, the example scan and the bundled model."""

from pathlib import Path

FOLDER = Path(__file__).parent
CLASSES = FOLDER / "classes"
EXAMPLE = FOLDER / "example.ply"
MODEL = FOLDER / "model"
