"""Rerun a table of the AOIA paper, or MMA's ablation. The scans need the fields `label` and `instance`.

Networks start from scratch, and never see the true instances. Tables IV, V and VII share those in the work folder.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import resources
from annotator import Session
from annotator.io import find_scans, read_scan
from annotator.io.class_lists import read_classes
from annotator.session.evaluation import tally_for
from annotator.session.examples import example
from ml.backbone import Architecture
from ml.inputs import Settings, Watcher
from ml.model import choose_device, load_model, model_files
from ml.teaching import classes_stage, objects_stage
from ml.teaching.course import open_school, read_scans
from ml.teaching.mma import Affinity
from ml.teaching.plan import PRESETS, Plan
from ml.teaching.timetable import Period

SMALL = Plan(Architecture(separate_objectness=True), passes=100, rate=0.004, first_objects="bfs")
_AS_PUBLISHED = Settings(radius=0.05, projection=False, join=False)
TABLE_V = {
    "BFS, original": replace(_AS_PUBLISHED, method="bfs"),
    "BFS, shifted": replace(_AS_PUBLISHED, core_threshold=0),
    "AOIA, top 40%": replace(_AS_PUBLISHED, core_threshold=3),
    "AOIA, top 60%": replace(_AS_PUBLISHED, core_threshold=2),
    "AOIA, top 80%": replace(_AS_PUBLISHED, core_threshold=1),
    "AOIA, top 80%, projection": replace(_AS_PUBLISHED, core_threshold=1, projection=True),
}
AFFINITIES = {
    "baseline": Affinity(False, False),
    "multi-scale": Affinity(True, False),
    "multi-modality": Affinity(False, True),
    "both": Affinity(True, True),
}


class Study:
    def __init__(self, args):
        self.args, self.classes, self.scans = args, read_classes(args.classes), find_scans(args.train)
        self.plan = PRESETS["paper"] if args.preset == "paper" else SMALL
        self.period = Period("", np.inf, (0, 1), Watcher())

    def school(self, name, plan):
        start = load_model(resources.MODEL).place(choose_device("auto"))
        school = open_school(start, self.classes, plan, self.args.work / name, Watcher())
        readers = [partial(example, scan, self.classes, "label", None) for scan in self.scans]
        return school, read_scans(school, readers, self.period)

    def first_stage(self, select):
        school, pages = self.school("selected" if select else "unselected", replace(self.plan, select=select))
        objects_stage.find_first_objects(school, pages, self.period)
        objects_stage.train_main(school, objects_stage.FIRST, self.period)
        objects_stage.train_objectness(school, self.period)
        for name, content in model_files(school.model, classes=self.classes.to_json()).items():
            (school.notebook.folder / name).write_bytes(content)
        return school.notebook.folder

    def score(self, scans, model, settings, given="label"):
        tallies = {name: tally_for(self.classes) for name in settings}
        for path in scans:
            session = Session.open(path, self.classes, semantic_field=given, model=model, fresh=True)
            truth = session.scan.fields["label"], session.scan.fields["instance"]
            for name, chosen in settings.items():
                session.configure(**vars(chosen) | {"guess": not given})
                result = session.result()
                tallies[name].add_classes(truth[0], result.semantic)
                tallies[name].add_objects(truth, (result.semantic, result.instance), result.confidence)
        return tallies

    def table4(self):
        for select in (False, True):
            model, settings = self.first_stage(select), {f"selection {select}": TABLE_V["AOIA, top 80%"]}
            for given in (None, "label"):
                print("true classes:" if given else "predicted classes:", end=" ")
                show(self.score(find_scans(self.args.val), model, settings, given))

    def table5(self):
        show(self.score(self.scans, self.first_stage(True), TABLE_V))

    def table7(self):
        for name, tally in self.score(self.scans, self.first_stage(True), dict(list(TABLE_V.items())[-2:])).items():
            rows = ((self.classes.with_id(i).name, row["AP"]) for i, row in tally.by_class().items() if "AP" in row)
            print(f"{name}:", ", ".join(f"{label} {100 * value:.1f}" for label, value in rows))

    def mma(self):
        """The classes that each variant gives the training scans' cells, from their tags alone."""
        self.scans = [*self.scans, *find_scans(self.args.val)]
        for name, affinity in AFFINITIES.items():
            school, pages = self.school(name, replace(self.plan, passes=self.plan.passes // 2))
            classes_stage.from_tags(school, pages, self.period, affinity)
            tally = tally_for(self.classes)
            for page in pages:
                tally.add_classes(
                    school.notebook.page(page).label, school.notebook.read(classes_stage.STAGE, page)["label"]
                )
            print(f"{name}: mIoU {100 * tally.means()['mIoU']:.1f}", flush=True)


def show(tallies):
    for name, tally in tallies.items():
        print(f"{name}:", ", ".join(f"{k} {100 * v:.1f}" for k, v in tally.means().items() if k[0] == "A"), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["table4", "table5", "table7", "mma"])
    parser.add_argument("train", type=Path)
    parser.add_argument("val", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--classes", default="scannet")
    parser.add_argument("--preset", choices=["small", "paper"], default="small")
    args = parser.parse_args()
    if not {"label", "instance"} <= read_scan(find_scans(args.train)[0]).fields.keys():
        parser.error("the scans need the fields label and instance")
    getattr(Study(args), args.table)()


if __name__ == "__main__":
    main()
