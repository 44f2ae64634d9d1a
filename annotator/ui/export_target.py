"""The fields of the export form: which format, and where to."""

from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from annotator.io.export import FORMATS, Format
from annotator.io.exports.dataset import SPLITS
from annotator.io.work_places import is_example
from annotator.model.errors import CorepaintError
from annotator.ui.widgets import Choice, button, label, row_of


@dataclass(frozen=True)
class Target:
    path: Path
    format: Format
    split: str

    def place_for(self, scan: Path) -> Path:
        """Where a scan goes, if `path` is a folder."""
        return self.path / (scan.stem + self.format.suffix) if self.format.suffix else self.path


class TargetFields:
    def __init__(self, scan: Path, everything: bool, format_name: str) -> None:
        self._scan, self._everything = scan, everything
        self._home = Path.home() if is_example(scan) else scan.parent
        self._formats = Choice({name: entry.description for name, entry in FORMATS.items()}, lambda _: self._propose())
        self._formats.setMaxVisibleItems(len(FORMATS))
        self._formats.show_value(format_name)
        self._split = Choice({name: name for name in SPLITS})
        self._place, self._caveat, line = QLineEdit(), label(style="faint", wrap=True), QWidget()
        self._caveat.setMinimumHeight(2 * self._caveat.fontMetrics().lineSpacing())
        line.setLayout(row_of(self._place, button("Browse…", self._browse)))
        self.fields = {"Format": self._formats, "Dataset split": self._split, "To": line, "": self._caveat}
        self._propose()

    def read(self) -> Target:
        if not (text := self._place.text().strip()):
            raise CorepaintError("say where to export to")
        target = Target(self._home / Path(text).expanduser(), self._format, self._split.currentData())
        if self._everything or (target.path.suffix and not target.path.is_dir()):
            return target
        return replace(target, path=target.place_for(self._scan))

    @property
    def _format(self) -> Format:
        return FORMATS[self._formats.currentData()]

    def _propose(self) -> None:
        """Exports go to a folder of their own, so that they are never taken for scans of the queue."""
        chosen, typed = self._format, Path(self._place.text())
        if not self._place.isModified():
            folder = self._home / "labelled"
            target = Target(folder if chosen.suffix == f".{chosen.name}" else folder / chosen.name, chosen, "")
            self._place.setText(str(target.path if self._everything else target.place_for(self._scan)))
        elif typed.suffix and not self._everything:
            self._choose(str(typed.with_suffix(chosen.suffix or "")))
        self._split.setEnabled(chosen.suffix is None)
        self._caveat.setText(f"Cannot hold {chosen.cannot_hold}.")

    def _browse(self) -> None:
        if self._everything or self._format.suffix is None:
            name = QFileDialog.getExistingDirectory(self._place, "Export into", str(self._home))
        else:
            unasked = QFileDialog.Option.DontConfirmOverwrite
            name = QFileDialog.getSaveFileName(self._place, "Export as", self._place.text(), options=unasked)[0]
            name += self._format.suffix if name and not Path(name).suffix else ""
        if name:
            self._choose(name)

    def _choose(self, name: str) -> None:
        self._place.setText(name)
        self._place.setModified(True)
