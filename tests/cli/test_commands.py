import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from annotator.cli import main, window
from annotator.io import read_scan

ROOT = Path(__file__).parents[2]


@pytest.fixture
def run(capsys):
    def call(*words):
        code = main([str(word) for word in words])
        return code, *capsys.readouterr()

    return call


@pytest.fixture
def scan(room, room_file):
    room.write_clicks(room_file)
    return room_file


def labels_in(path):
    fields = read_scan(path).fields
    return fields["scalar_semantic"], fields["scalar_instance"]


def test_info(run, room, scan):
    facts = json.loads(run("info", scan, "--json")[1])
    assert (facts["points"], facts["finite_points"], facts["units"], facts["up"]) == (
        len(room.xyz),
        len(room.xyz),
        "m",
        "z",
    )
    assert (facts["min"], facts["max"]) == (room.xyz.min(axis=0).tolist(), room.xyz.max(axis=0).tolist())
    assert_allclose(facts["mean_rgb"], room.rgb.mean(axis=0), atol=1e-3)
    assert facts["fields"] == ["x", "y", "z", "red", "green", "blue", "label", "object_id"]
    assert "Units mm, -y up (as chosen)" in run("info", scan, "--units", "MM", "--up", "-y")[1]


def test_help_and_info_load_neither_torch_nor_qt(scan):
    script = (
        "import contextlib, sys; from annotator.cli import main\n"
        "for words in (['--help'], ['segment', '--help'], ['info', sys.argv[1]]):\n"
        "    with contextlib.suppress(SystemExit): main(words)\n"
        "sys.exit(sorted({'torch', 'numba', 'PySide6', 'pyvista'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script, scan], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_path_or_nothing_opens_the_window(run, scan, monkeypatch):
    opened = []
    monkeypatch.setattr(window, "run", lambda args: opened.append(args.scan) or 0)
    for words in ([scan], [scan.parent], ["--units", "mm", scan], []):
        assert run(*words)[0] == 0
    assert opened[:3] == [scan, scan.parent, scan] and opened[3].name == "example.ply"
    with pytest.raises(SystemExit):
        run("segmnet", scan)


def test_segment_keeps_the_scan_and_adds_labels(run, room, scan, tmp_path):
    code, out, _ = run("segment", scan, "-o", tmp_path / "out.ply")
    assert code == 0 and "Units m, z up" in out
    written = read_scan(tmp_path / "out.ply")
    for name, values in read_scan(scan).fields.items():
        assert_array_equal(written.fields[name], values)
    for place, _ in room.clicks():
        row = np.linalg.norm(room.xyz - place, axis=1).argmin()
        assert written.fields["scalar_semantic"][row] == room.label[row]
    assert {path.name for path in scan.parent.iterdir()} == {"room.ply", "room.clicks.csv"}


def test_a_semantic_field_is_taken_as_it_is(run, room, scan, tmp_path):
    assert (
        run(
            "segment", scan, "-o", tmp_path / "out.laz", "--semantic-field", "label", "--method", "bfs", "--radius", 0.1
        )[0]
        == 0
    )
    semantic, instance = labels_in(tmp_path / "out.laz")
    assert_array_equal(semantic, room.label)
    assert len(np.unique(instance)) == len(np.unique(np.c_[instance, room.object], axis=0)) == 4


def test_an_untidy_copy_gets_the_labels_of_the_clean_scan(run, room, scan, tmp_path):
    def untidy(xyz):
        x, y, z = (np.atleast_2d(xyz) + np.array([512_000, 5_432_000, 300])).T * 1000
        return np.c_[x, z, -y]

    junk = [[np.nan, 0, 0], [900, 0, 0], [0, -70, 40]]
    np.save(tmp_path / "copy.npy", np.c_[untidy(np.vstack([room.xyz, junk])), np.vstack([room.rgb, room.rgb[:3]])])
    clicks = [";".join([*map(str, untidy(place)[0]), name]).replace(".", ",") for place, name in room.clicks()]
    (tmp_path / "copy.clicks.csv").write_text("\n".join(["X;Y;Z;Class", *clicks]))
    run("segment", scan, "-o", tmp_path / "clean.ply")
    assert "Units mm, y up (from the geometry)" in run("segment", tmp_path / "copy.npy", "-o", tmp_path / "copy.ply")[1]
    for clean, copy in zip(labels_in(tmp_path / "clean.ply"), labels_in(tmp_path / "copy.ply"), strict=True):
        assert np.mean(clean == copy[:-3]) > 0.99
        assert not copy[-3:].any()


def test_export_writes_the_saved_work(run, labelled, room, tmp_path):
    labelled.save()
    assert (
        run("export", labelled.scan.path.parent, "-o", tmp_path / "out", "--format", "pointcept", "--split", "val")[0]
        == 0
    )
    assert_array_equal(np.load(tmp_path / "out/val/room/instance.npy"), room.object - 1)


def test_a_folder_goes_on_past_bad_scans_and_lists_them(run, scan, tmp_path):
    (scan.parent / "cut.ply").write_bytes(scan.read_bytes()[:900])
    shutil.copy(scan, scan.parent / "fresh.ply")
    code, out, err = run("segment", scan.parent, "-o", tmp_path / "out")
    assert code == 1 and "[3/3] room.ply" in err and "1 of 3 scans written" in out
    assert "cut.ply: is truncated" in err.splitlines()[-2] and "fresh.ply: it has no labels" in err.splitlines()[-1]
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["room.ply"]


def test_scans_of_one_stem_do_not_overwrite_each_other(run, room, scan, tmp_path):
    np.save(scan.with_suffix(".npy"), np.c_[room.xyz, room.rgb])
    assert run("segment", scan.parent, "-o", tmp_path / "out")[0] == 0
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"room_npy.ply", "room_ply.ply"}


@pytest.mark.parametrize(
    ("clicks", "cause"),
    [("1,1,0,zebra", "line 2: unknown class 'zebra'"), ("50,1,0,chair", "line 2: this click is far")],
)
def test_a_bad_click_gets_one_line_and_no_output(run, scan, tmp_path, clicks, cause):
    (tmp_path / "mine.csv").write_text(f"x,y,z,class\n{clicks}")
    code, _, err = run("segment", scan, "-o", tmp_path / "out.ply", "--clicks", tmp_path / "mine.csv")
    assert code == 1 and err.count("\n") == 1 and f"mine.csv, {cause}" in err
    assert not (tmp_path / "out.ply").exists()


def test_no_input_is_overwritten(run, scan, tmp_path):
    clicks = shutil.copy(scan.with_suffix(".clicks.csv"), tmp_path / "mine.csv")
    before = scan.read_bytes(), clicks.read_bytes()
    for words in ([scan, "-o", scan], [scan.parent, "-o", scan.parent], [scan, "-o", clicks, "--clicks", clicks]):
        code, _, err = run("segment", *words)
        assert code == 1 and "never overwritten" in err
    assert (scan.read_bytes(), clicks.read_bytes()) == before
