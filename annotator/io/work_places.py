"""Where saved work lives, and the locks that keep two programs off the same work."""

import hashlib
import os
from pathlib import Path

import resources
from annotator.model.errors import CorepaintError

SUFFIX = ".corepaint"


def user_folder() -> Path:
    """The user's data folder; COREPAINT_HOME names another."""
    from platformdirs import user_data_path

    return Path(os.environ.get("COREPAINT_HOME") or user_data_path("corepaint", appauthor=False))


def is_example(scan: Path) -> bool:
    return scan.resolve() == resources.EXAMPLE.resolve()


def usual_place(scan: Path) -> Path:
    """Beside the scan, except for the bundled example, whose folder belongs to the installation."""
    return private_place(scan) if is_example(scan) else scan.with_name(scan.name + SUFFIX)


def private_place(scan: Path) -> Path:
    """In the user's data folder, for scans whose own folder cannot be written."""
    return user_folder() / "work" / (_key(scan) + SUFFIX)


def find_work(scan: Path) -> Path | None:
    """The newest saved work of a scan."""
    places = [place for place in (usual_place(scan), private_place(scan)) if os.path.isfile(place)]  # noqa: PTH113
    return max(places, key=lambda place: place.stat().st_mtime_ns, default=None)


def folder_model(folder: Path) -> Path:
    """Where the window keeps what it has learnt from a folder's scans."""
    return folder / "corepaint-model"


def training_folder(model: Path) -> Path:
    """Beside the model, not in it: it holds copies of the scans, and a model may be handed on."""
    return model.resolve().with_name(model.resolve().name + ".training")


class ScanLock:
    """Held while a window has the scan open. The system releases it if the process dies."""

    REFUSAL = "this scan is open in another window; close it there first"

    def __init__(self, path: Path) -> None:
        from filelock import FileLock, Timeout

        self._lock = FileLock(user_folder() / "locks" / (_key(path) + ".lock"), thread_local=False)
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise CorepaintError(f"{path}: {self.REFUSAL}") from None
        except OSError:
            pass  # Saving checks for another writer too, so an unwritable data folder need not stop the work.

    def release(self) -> None:
        self._lock.release(force=True)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self.release()


class TrainingLock(ScanLock):
    """Held while a model is being trained, since a second run would clear away the first one's work."""

    REFUSAL = "another training is writing this model; wait for it, or choose another output"


def _key(scan: Path) -> str:
    digest = hashlib.sha256(os.fsencode(os.path.normcase(scan.resolve()))).hexdigest()
    return f"{scan.name[:60]}-{digest[:12]}"
