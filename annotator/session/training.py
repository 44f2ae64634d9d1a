"""Training a model on a folder of scans. See docs/training.md."""

import json
import math
import os
import shutil
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

import resources
from annotator.io import find_scans
from annotator.io.atomic import atomic_write, writing
from annotator.io.class_lists import read_classes
from annotator.io.export import export
from annotator.io.exports.labelled import safe_name
from annotator.io.formats.fields import COLOUR, POSITION, named_columns, scan_of
from annotator.io.tag_lists import read_tags
from annotator.io.work_places import TrainingLock, training_folder
from annotator.model.classes import ClassList
from annotator.model.errors import CorepaintError
from annotator.model.frame import Frame
from annotator.model.result import Result
from annotator.session.examples import example, folder_classes
from annotator.session.fields import OtherClasses
from ml.inputs import LabelledScan, MethodError, Watcher

_FAST_MINUTES = 10
_SPARE = 4  # seconds kept for the last step and for writing the model
_RUN = "run.json"


def train(
    folder: str | Path,
    output: str | Path,
    *,
    classes: str | Path | ClassList | None = None,
    semantic_field: str | None = None,
    tags: str | Path | None = None,
    minutes: float | None = None,
    preset: str = "fast",
    spreading: Literal["spread", "xmfr", "otoc"] | None = None,
    model: str | Path | None = None,
    backend: str = "torch",
    device: str = "auto",
    resume: bool = False,
    stages: str | Path | None = None,
    units: str | None = None,
    up: str | None = None,
    progress: Callable[[float, str, float | None], None] = Watcher.progress,
    remark: Callable[[str], None] = Watcher.remark,
) -> Path:
    """Write a model to `output`. A model that is already there stays until the new one is whole."""
    minutes = minutes if minutes is not None else _FAST_MINUTES if preset == "fast" else math.inf
    deadline, folder, output = time.monotonic() + 59.5 * minutes - _SPARE, Path(folder), Path(output)
    scans = find_scans(folder)
    _check(folder, scans, output, minutes, bool(semantic_field and tags))
    listed = (
        classes
        if isinstance(classes, ClassList)
        else read_classes(classes)
        if classes
        else folder_classes(folder, scans)
    )
    tagged = read_tags(tags, listed, scans) if tags else None
    scans = scans if tagged is None else [scan for scan in scans if tagged.get(scan)]

    from ml.model import choose_device, load_model, model_files
    from ml.sparse.backends import check_backend
    from ml.teaching.course import open_school, teach
    from ml.teaching.plan import PRESETS
    from ml.training import team

    def read(path: Path) -> LabelledScan | None:
        try:
            return example(path, listed, semantic_field, tagged[path] if tagged else None, units, up)
        except OtherClasses:
            raise
        except CorepaintError as error:
            remark(f"Passed over: {error}")
            return None

    plan, work = replace(PRESETS[preset], clicks=spreading or PRESETS[preset].clicks), training_folder(output)
    names = [os.path.relpath(scan, folder) for scan in scans]
    run = [preset, plan.clicks, listed.to_json(), semantic_field, bool(tags), str(model), units, up, names]
    watcher = Watcher(progress, remark, partial(_keep, Path(stages), listed) if stages else None)
    try:
        check_backend(backend)
        with team.joined(choose_device(device)), writing(work), nullcontext() if team.rank() else TrainingLock(output):
            start = load_model(Path(model or resources.MODEL)).place(choose_device(device))
            if team.rank() == 0:
                _begin(work, json.dumps(run), resume)
            team.agreed(0)
            school = open_school(start, listed, plan, work, watcher, backend)
            trained = teach(school, [partial(read, scan) for scan in scans], deadline - time.monotonic())
            team.agreed(0)
            if team.rank() == 0:
                for name, content in model_files(trained, classes=listed.to_json(), preset=preset).items():
                    with atomic_write(output / name) as file:
                        file.write(content)
                shutil.rmtree(work)
    except (MethodError, OtherClasses) as error:
        if not any(work.glob("*.safetensors")):  # Nothing was learnt, so there is nothing to resume.
            discard(output)
        raise CorepaintError(str(error)) from error
    return output


def discard(output: Path) -> None:
    """Remove what an unfinished run has left."""
    if (training_folder(output) / _RUN).is_file():
        with suppress(CorepaintError), TrainingLock(output):
            shutil.rmtree(training_folder(output), ignore_errors=True)


def _check(folder: Path, scans: list[Path], output: Path, minutes: float, two_sources: bool) -> None:
    if not scans:
        raise CorepaintError(f"{folder}: this folder holds no scans")
    if two_sources:
        raise CorepaintError("give either a semantic field or a tag list, not both")
    if not minutes > 0:
        raise CorepaintError("the minutes must be more than 0")
    if output.resolve() == resources.MODEL.resolve():
        raise CorepaintError(f"{output}: this is the bundled model; choose another folder")
    if output.exists() and not output.is_dir():
        raise CorepaintError(f"{output}: is a file, but a model is a folder")


def _begin(work: Path, run: str, resume: bool) -> None:
    if resume and (work / _RUN).is_file():
        if (work / _RUN).read_text(encoding="utf-8") != run:
            raise CorepaintError(f"{work}: this run had other scans or options; repeat them, or start without --resume")
        return
    if (work / _RUN).is_file():
        shutil.rmtree(work)
    elif work.exists() and any(path.suffix != ".part" for path in work.iterdir()):
        raise CorepaintError(f"{work}: training needs this name for its work; move it, or choose another output")
    with atomic_write(work / _RUN) as file:
        file.write(run.encode())


def _keep(folder: Path, classes: ClassList, stage: str, labelled: LabelledScan) -> None:
    path = folder / stage / f"{safe_name(labelled.name, 'scan', '-_. ')}.ply"
    columns = named_columns(POSITION, labelled.xyz) | (
        {} if labelled.rgb is None else named_columns(COLOUR, labelled.rgb)
    )
    scan, none = scan_of(Path(labelled.name), columns), np.zeros(len(labelled.xyz), np.int32)
    sure = (labelled.label > 0).astype(np.float32)
    result = Result(labelled.label, labelled.instance, sure, none, none, none, np.zeros_like(labelled.xyz))
    export(path, scan, Frame(units_from="file", up_from="file"), classes, result)
