import json
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

import resources
from annotator import CorepaintError, Session, train
from annotator.cli import main
from annotator.io.class_lists import read_classes
from annotator.session.examples import example
from annotator.session.training import discard
from ml.model import load_model
from ml.teaching import objects_stage

pytestmark = pytest.mark.usefixtures("brief")


def weights(folder):
    return load_model(folder).state_dict()


def test_invented_classes_are_learnt_and_predicted_without_clicks(room, folder, tmp_path, brief):
    brief["fast"] = replace(brief["fast"], passes=20)
    names = tmp_path / "names.csv"
    names.write_text("id,name,instances\n1,upright,no\n2,underfoot,no\n5,perch,yes\n7,slab,yes\n")
    model = train(folder, tmp_path / "model", classes=names, semantic_field="label")
    assert sorted(path.name for path in tmp_path.glob("model*/*")) == ["model.json", "weights.safetensors"]

    session = Session.open(room.write(tmp_path / "new" / "room.ply"), model=model)
    assert np.mean(session.result().semantic == room.label) > 0.9
    session.click(room.chairs[0], "slab")
    corrected = session.result().semantic
    assert np.mean(corrected[room.object == 1] == 7) > 0.3
    assert np.mean((corrected == room.label)[room.object != 1]) > 0.9
    assert main(["segment", str(session.scan.path), "-o", str(tmp_path / "out.ply"), "--model", str(model)]) == 0


@pytest.mark.parametrize("spreading", ["spread", "xmfr", "otoc"])
def test_clicks_become_classes_that_open_like_scans(folder, tmp_path, spreading):
    train(folder, tmp_path / "model", spreading=spreading, stages=tmp_path / "stages")
    assert {path.name for path in (tmp_path / "stages").iterdir()} >= {"classes", "first-objects", "second-objects"}
    labels = Session.open(tmp_path / "stages" / "classes" / "a.ply").result()
    assert set(labels.semantic) - {0} == {1, 2, 5, 7} and np.count_nonzero(labels.semantic) > 200


def test_the_paper_preset_trains_both_unets_from_scratch(room, folder, tmp_path):
    model = train(folder, tmp_path / "model", semantic_field="label", preset="paper", stages=tmp_path / "stages")
    assert load_model(model).objectness is not None
    assert 1 <= len(Session.open(tmp_path / "stages" / "recomposed" / "scene1.ply").objects()) <= 9
    first = Session.open(tmp_path / "stages" / "first-objects" / "a.ply").objects()
    assert sorted(entry.class_id for entry in first) == [5, 5, 7]
    assert Session.open(folder / "a.ply", model=model).result().semantic.all()


def test_tags_give_each_scan_only_its_own_classes(folder, tmp_path):
    (tags := tmp_path / "tags.csv").write_text("scan;classes\na;wall, floor\nB.ply;Chair, floor\nc;table\n")
    train(folder, tmp_path / "model", tags=tags, stages=tmp_path / "stages")
    found = [set(Session.open(tmp_path / "stages" / "classes" / f"{name}.ply").result().semantic) for name in "abc"]
    assert found[0] <= {1, 2} and found[1] <= {2, 5} and found[2] == {7}


def test_a_stopped_run_resumes_to_the_same_model(folder, tmp_path, monkeypatch):
    whole = train(folder, tmp_path / "whole", semantic_field="label")

    def stop(share, stage, loss):
        if stage == "Finding objects again":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(folder, tmp_path / "model", semantic_field="label", progress=stop)
    with pytest.raises(CorepaintError, match="other scans or options"):
        train(folder, tmp_path / "model", resume=True)
    stages = []
    train(
        folder, tmp_path / "model", semantic_field="label", resume=True, progress=lambda *said: stages.append(said[1])
    )
    assert stages[0] == "Finding objects again"
    torch.testing.assert_close(weights(tmp_path / "model"), weights(whole), atol=2e-3, rtol=0)


def test_running_out_of_memory_shrinks_the_tiles(folder, tmp_path, monkeypatch):
    real, failures, remarks = objects_stage.backbone_losses, [torch.OutOfMemoryError()], []

    def losses(*given):
        if failures:
            raise failures.pop()
        return real(*given)

    monkeypatch.setattr(objects_stage, "backbone_losses", losses)
    train(folder, tmp_path / "model", semantic_field="label", remark=remarks.append)
    assert any("tiles of 4 square metres" in remark for remark in remarks)


def test_predictions_teach_only_once_the_scan_is_done(clicked):
    clicked.accept(clicked.objects()[0].id)
    clicked.save()
    partly = example(clicked.scan.path, clicked.classes, None, None)
    accepted = clicked.result().instance == clicked.objects()[0].id
    np.testing.assert_array_equal(partly.instance > 0, accepted)
    np.testing.assert_array_equal(partly.label > 0, accepted | (clicked.state.document.click[:] > 0))
    clicked.mark_done()
    clicked.save()
    done = example(clicked.scan.path, clicked.classes, None, None)
    assert done.complete and not partly.complete
    np.testing.assert_array_equal(done.label, clicked.result().semantic)


def test_a_bad_scan_and_a_lone_example_are_named(room, folder, tmp_path):
    label = room.label.copy()
    label[room.object == 3] = 14
    replace(room, label=label).write(folder / "d.ply")
    (folder / "e.ply").write_text("ply\n")
    remarks = []
    train(folder, tmp_path / "model", semantic_field="label", remark=remarks.append)
    assert "e.ply" in remarks[0] and "Only one example of: desk" in remarks[1]


def test_too_few_scans_are_refused_and_leave_nothing(folder, tmp_path):
    (folder / "c.clicks.csv").unlink()
    with pytest.raises(CorepaintError, match="at least 3 labelled scans, and found 2"):
        train(folder, tmp_path / "model")
    assert not list(tmp_path.glob("model*"))


def test_mixed_class_lists_are_refused(room, folder, tmp_path):
    for name, classes, label in (("a", "scannet", "chair"), ("b", "s3dis", "beam")):
        session = Session.open(room.write(folder / f"{name}{name}.ply"), classes)
        session.click(room.chairs[0], label)
        session.save()
    with pytest.raises(CorepaintError, match=r"bb.ply: it uses classes that the others lack \(beam\)"):
        train(folder, tmp_path / "model")


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"model": "."}, "not a model"), ({"minutes": 0}, "more than 0"), ({"output": resources.MODEL}, "bundled model")],
)
def test_bad_options_are_named(folder, tmp_path, options, cause):
    with pytest.raises(CorepaintError, match=cause):
        train(folder, **{"output": tmp_path / "model"} | options)


def test_another_folder_of_the_work_s_name_is_left_alone(folder, tmp_path):
    (tmp_path / "model.training").mkdir()
    (tmp_path / "model.training" / "notes.txt").write_text("mine")
    with pytest.raises(CorepaintError, match="needs this name"):
        train(folder, tmp_path / "model")
    assert (tmp_path / "model.training" / "notes.txt").exists()


def test_two_processes_train_together(folder, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    words = ["train", folder, "-o", tmp_path / "model", "--semantic-field=label", "--minutes=0.2", "--device=cpu"]
    done = subprocess.run(
        [sys.executable, *launcher, resources.FOLDER.parent / "main.py", *words], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("The model is in") == 1
    assert json.loads((tmp_path / "model" / "model.json").read_text())["classes"] == read_classes("scannet").to_json()
    assert not torch.equal(*(weights(path)["backbone.unet.stem"] for path in (tmp_path / "model", resources.MODEL)))


def test_a_second_training_of_one_model_is_refused_and_harms_nothing(folder, tmp_path):
    refusals = []

    def interfere(share, *_):
        if share > 0.3 and not refusals:
            with pytest.raises(CorepaintError, match="another training") as refusal:
                train(folder, tmp_path / "model", semantic_field="label")
            discard(tmp_path / "model")
            refusals.append(refusal)

    model = train(folder, tmp_path / "model", semantic_field="label", progress=interfere)
    assert refusals and weights(model)
