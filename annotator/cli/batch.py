"""What `segment` and `export` share: their common options, and the run over a scan or a folder."""

import argparse
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import resources
from annotator.cli.reruns import Receipt, state_of
from annotator.cli.workers import each_result
from annotator.io import find_scans
from annotator.io.atomic import refuse_input
from annotator.io.class_lists import PRESETS, read_classes
from annotator.io.export import FORMATS, Format, export, format_for, format_named
from annotator.io.exports.dataset import OTHER_CLASSES, SPLITS
from annotator.io.formats.fields import free_name
from annotator.model.classes import ClassList
from annotator.model.errors import CorepaintError, one_line
from annotator.model.frame import UNITS, UP_AXES


def add_frame_arguments(parser: argparse.ArgumentParser) -> None:
    found = "(default: from the file, else from the geometry)"
    parser.add_argument("--units", type=str.lower, choices=UNITS, help=f"of the coordinates {found}")
    parser.add_argument("--up", type=str.lower, choices=UP_AXES, help=f"the axis that points up {found}")


def add_common_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scan", type=Path, metavar="SCAN_OR_FOLDER")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help="a file or a folder")
    parser.add_argument("--format", metavar="NAME", help=f"{', '.join(FORMATS)} (default: by OUT's suffix, else ply)")
    parser.add_argument("--split", choices=SPLITS, default="train", help="of a trainer's dataset (default: train)")
    parser.add_argument(
        "--classes",
        metavar="PRESET_OR_FILE",
        help=f"{', '.join(PRESETS)} or a class list (default: the saved work's, else the folder's, else scannet)",
    )
    parser.add_argument("--clicks", type=Path, metavar="FILE", help="default: saved work, else <stem>.clicks.csv")
    parser.add_argument("--semantic-field", metavar="NAME", help="take the classes from this field of the scan")
    parser.add_argument("--model", type=Path, metavar="DIR", help="a trained model (default: the bundled one)")
    parser.add_argument("--device", choices=["auto", "cpu", "cuda", "mps"], default="auto")
    add_frame_arguments(parser)
    group = parser.add_argument_group("for a folder")
    group.add_argument("--jobs", type=int, default=1, metavar="N", help="scans to label at once on this computer")
    group.add_argument("--scheduler", metavar="ADDRESS", help="label them on this Dask cluster")
    group.add_argument("--force", action="store_true", help="also write the scans whose inputs are unchanged")


def run_batch(args: argparse.Namespace, settings: dict[str, Any]) -> int:
    """Open each scan, change its `settings` and write it. In a folder, a bad scan does not stop the others."""
    is_folder = args.scan.is_dir()
    scans = find_scans(args.scan) if is_folder else [args.scan]
    if not scans:
        raise CorepaintError(f"{args.scan}: this folder holds no scans")
    if is_folder and args.clicks:
        raise CorepaintError(f"{args.clicks}: --clicks is for one scan; in a folder, each has its <stem>.clicks.csv")
    chosen, targets = _targets(args, scans, is_folder)
    job = _Job(args, settings, chosen.name, [*scans, *(Path(given) for given in (args.clicks, args.classes) if given)])
    if not is_folder:
        _report(job.write(args.scan, targets[0]))
        return 0
    if args.jobs < 1 or (not chosen.suffix and (args.jobs > 1 or args.scheduler)):
        raise CorepaintError("--jobs is 1 or more; it and --scheduler are for formats that write one file a scan")
    tasks, shared = list(zip(scans, targets, strict=True)), job.state()
    if args.scheduler:
        tasks = [(scan.absolute(), target.absolute()) for scan, target in tasks]
    receipts = {scan: Receipt(scan, target, shared) for scan, target in tasks if chosen.suffix}
    tasks = [(scan, target) for scan, target in tasks if args.force or scan not in receipts or not receipts[scan].holds]
    failures, mixed, skipped = [], False, len(scans) - len(tasks)
    results = each_result(job.write, tasks, args.jobs, args.scheduler)
    for number, (result, (scan, _)) in enumerate(zip(results, tasks, strict=True), 1):
        print(f"[{number}/{len(tasks)}] {scan.name}", file=sys.stderr, flush=True)
        try:
            lines = result()
        except Exception as error:  # whatever one scan does, the others are still written
            failures.append(str(error) if isinstance(error, CorepaintError) else f"{scan}: {one_line(error)}")
            print("  failed", file=sys.stderr)
        else:
            mixed = OTHER_CLASSES in lines  # only the last scan's says how the run leaves the folder
            _report([line for line in lines if line != OTHER_CLASSES])
            if scan in receipts:
                receipts[scan].issue()
    unchanged = f"; {skipped} skipped as unchanged" if skipped else ""
    print(f"{len(tasks) - len(failures)} of {len(scans)} scans written to {args.output}{unchanged}")
    _report([OTHER_CLASSES] * mixed)
    for failure in failures:
        print(f"corepaint: {failure}", file=sys.stderr)
    return 1 if failures else 0


def _report(lines: list[str]) -> None:
    for line in lines:
        print(line, flush=True)


def _targets(args: argparse.Namespace, scans: list[Path], is_folder: bool) -> tuple[Format, list[Path]]:
    """The format, and where each scan goes. Scans with one stem get their own suffix added to it."""
    out: Path = args.output
    into_folder = is_folder or out.is_dir() or not out.suffix
    chosen = format_named(args.format or "ply") if into_folder else format_for(out, args.format)
    if (into_folder or not chosen.suffix) and out.exists() and not out.is_dir():
        raise CorepaintError(f"{out}: is a file, but a folder is needed here")
    if not into_folder or not chosen.suffix:
        return chosen, [out] * len(scans)
    stems, targets = Counter(scan.stem.casefold() for scan in scans), []
    for scan in scans:
        stem = scan.stem
        if stems[stem.casefold()] > 1:
            stem = free_name(f"{stem}_{scan.suffix[1:]}".casefold(), stems)
            stems[stem] = 1
        targets.append(out / f"{stem}{chosen.suffix}")
    return chosen, targets


class _Job:
    """All that a worker needs besides the scan and its target."""

    def __init__(self, args: argparse.Namespace, settings: dict[str, Any], format: str, inputs: list[Path]) -> None:
        self.args, self.settings, self.format, self.inputs = args, settings, format, inputs
        self.model = args.model.absolute() if args.model and args.scheduler else args.model
        self.classes = read_classes(args.classes) if args.classes else None
        self.first: tuple[Path, ClassList] | None = None

    def state(self) -> object:
        """Differs whenever the options, the model or the program itself do."""
        args, program = self.args, [resources.FOLDER.with_name(package) for package in ("annotator", "ml", "resources")]
        options = args.semantic_field, args.device, args.units, args.up, self.settings, self.format, self.classes
        return options, state_of([self.model, *program])

    def write(self, path: Path, target: Path) -> list[str]:
        """Returns the lines to show."""
        from annotator.session import Session

        args = self.args
        for source in self.inputs:
            refuse_input(target, source)
        session = Session.open(
            path, self.classes, clicks=args.clicks, semantic_field=args.semantic_field,
            model=self.model, device=args.device, units=args.units, up=args.up,
        )  # fmt: skip
        if self.settings:
            session.configure(**self.settings)
        result = session.result()
        if not result.semantic.any() and not args.semantic_field:
            raise CorepaintError(f"{path}: it has no labels: no saved work, and no clicks in {path.stem}.clicks.csv")
        self._check_classes(path, session.classes)
        notes = export(target, session.scan, session.frame, session.classes, result, self.format, args.split)
        summary = f"{path.name}: {len(session.scan):,} points, {len(session.objects())} objects, written to {target}"
        return [f"{summary}. {session.frame.description}.", *session.notes, *notes]

    def _check_classes(self, path: Path, classes: ClassList) -> None:
        """In one dataset, an index must mean the same class in every scan."""
        first, wanted = self.first = self.first or (path, classes)
        same = {(c.id, c.name, c.has_instances) for c in classes} == {(c.id, c.name, c.has_instances) for c in wanted}
        if not same and FORMATS[self.format].suffix is None and self.format != "objects":
            raise CorepaintError(f"{path}: its classes differ from those of {first.name}; give one list with --classes")
