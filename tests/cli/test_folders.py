"""Many scans: reruns, several processes and a cluster."""

import pytest

from annotator.cli import main
from annotator.io import read_scan


@pytest.fixture
def segment(room, room_file, tmp_path, capsys):
    for path in (room_file, room.write(room_file.with_name("other.ply"))):
        room.write_clicks(path)

    def run(out, *options):
        assert main(["segment", str(room_file.parent), "-o", str(tmp_path / out), *options]) == 0
        return capsys.readouterr().out.splitlines()[-1], {p.name: p.read_bytes() for p in (tmp_path / out).iterdir()}

    return run


def test_a_rerun_does_only_what_has_changed(segment, room_file, tmp_path):
    assert segment("out")[0].startswith("2 of 2")
    assert segment("out")[0].endswith("2 skipped as unchanged")
    with room_file.with_suffix(".clicks.csv").open("a") as clicks:
        clicks.write("\n1.6,2.1,0.75,desk")
    assert segment("out")[0].endswith("1 skipped as unchanged")
    (tmp_path / "out" / "other.ply").write_text("overwritten")
    assert segment("out")[0].endswith("1 skipped as unchanged")
    assert segment("out", "--force")[0].startswith("2 of 2")
    assert segment("out", "--method", "bfs")[0].startswith("2 of 2")


def test_several_processes_label_as_one_does(segment, tmp_path):
    segment("many", "--jobs", "2")
    segment("one")
    for name in ("room.ply", "other.ply"):
        many, one = (read_scan(tmp_path / out / name).fields for out in ("many", "one"))
        assert (many["scalar_semantic"] == one["scalar_semantic"]).all()
        assert (many["scalar_instance"] == one["scalar_instance"]).all()


def test_a_cluster_writes_what_this_process_does(segment):
    from distributed import LocalCluster

    options = {
        "n_workers": 1,
        "processes": False,
        "host": "127.0.0.1",
        "protocol": "tcp",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**options) as cluster:
        assert segment("far", "--scheduler", cluster.scheduler_address)[1] == segment("near")[1]
