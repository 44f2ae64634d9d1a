"""A folder of scans, and how far each has got."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from annotator.io.click_lists import CLICKS_SUFFIX
from annotator.io.work import summary_of
from annotator.io.work_folder import read_shared
from annotator.io.work_format import Summary, WorkError
from annotator.model.class_changes import successor
from annotator.model.classes import ClassList
from annotator.model.document import FormerClass


@dataclass(frozen=True)
class Standing:
    """One scan's place in the queue."""

    path: Path
    summary: Summary | None = None
    troubled: bool = False
    """The scan or its saved work could not be opened."""
    has_clicks: bool = False

    @classmethod
    def of(cls, path: Path) -> "Standing":
        try:
            return cls(path, summary_of(path), has_clicks=path.with_name(path.stem + CLICKS_SUFFIX).is_file())
        except WorkError:
            return cls(path, troubled=True)

    @property
    def state(self) -> str:
        if self.troubled:
            return "problem"
        if self.summary:
            return "done" if self.summary.done else "started"
        return "clicks" if self.has_clicks else "new"

    @property
    def is_waiting(self) -> bool:
        return self.state not in ("done", "problem")

    def uses(self, class_id: int, classes: ClassList, former: tuple[FormerClass, ...]) -> bool:
        """Whether the saved work has points of a class of the folder's present list."""
        used = (e for e in self.summary.classes if e.id in self.summary.used_classes) if self.summary else ()
        return any(successor(classes, former, entry.name, entry.id) == class_id for entry in used)


def opening_classes(folder: Path, standings: Iterable[Standing]) -> ClassList | None:
    """For a folder that has no class list yet: that of its first scan with saved work."""
    if read_shared(folder):
        return None
    return next((standing.summary.classes for standing in standings if standing.summary), None)
