import json
from dataclasses import replace

import numpy as np
import pytest

from annotator.cli import main


@pytest.fixture
def folders(room, tmp_path):
    """In the second of two scans, the prediction joins both chairs into one."""
    for name, objects in (("a", room.object), ("b", np.where(room.object == 2, 1, room.object))):
        room.write(tmp_path / "truth" / f"{name}.ply")
        replace(room, object=objects).write(tmp_path / "said" / f"{name}.ply")
    return str(tmp_path / "said"), str(tmp_path / "truth")


def test_scores_are_pooled_by_class(folders, capsys):
    assert main(["evaluate", *folders, "--json"]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert figures["mIoU"] == 100 and set(figures["classes"]) == {"wall", "floor", "chair", "table"}
    assert figures["classes"]["table"]["AP"] == 100 and "AP" not in figures["classes"]["wall"]
    assert (figures["classes"]["chair"]["AP50"], figures["classes"]["chair"]["Rec"]) == (75, 75)
    assert figures["AP50"] == 87.5


def test_the_table_has_a_row_a_class_and_the_means(folders, capsys):
    assert main(["evaluate", *(f"{folder}/a.ply" for folder in folders)]) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert lines[1] == ["wall", "100.0", "-", "-", "-", "100.0", "100.0"] and lines[-1] == ["mean", *["100.0"] * 6]


def test_a_missing_prediction_is_named(folders, tmp_path, capsys):
    (tmp_path / "said" / "b.ply").unlink()
    assert main(["evaluate", *folders]) == 1
    assert "no prediction for b" in capsys.readouterr().err
