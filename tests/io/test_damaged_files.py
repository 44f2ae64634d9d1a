import re
import struct
import tracemalloc

import numpy as np
import pytest

from annotator.io import read_scan
from annotator.io.class_lists import read_classes
from annotator.io.click_lists import read_clicks
from annotator.io.tag_lists import read_tags
from annotator.model.errors import CorepaintError
from annotator.model.frame import infer_frame
from tests.io import samples

WRITERS = samples.COLOURED | {
    "two.e57": lambda path: samples.e57(path)[0],
    "sweep.bin": lambda path: np.tile(np.c_[samples.XYZ, np.ones(40)], (3, 1)).astype("<f4").tofile(path) or path,
}
UNCOUNTED = {"bare.xyz", "named.CSV", "mesh.obj"}
WORDS = [b"-1", b"0", b"1e999", b"nan", b"99999999999", b"", b"\xff", b"list", b'"', b"x", b"\n", b",", b"/"]


def mutations(data, count, seed=0):
    """Cuts, changed bytes, changed words and changed lines, mostly near the start where the header is."""
    rng = np.random.default_rng(seed)
    words = [match.span() for match in re.finditer(rb"[\w.]+", data)]
    for turn in range(count):
        at = int(rng.random() ** 2 * len(data))
        start, stop = words[int(rng.random() ** 3 * len(words))]
        lines = data.split(b"\n")
        line = int(rng.random() ** 2 * len(lines))
        yield [
            data[:at],
            data[:at] + rng.bytes(2) + data[at + 2 :],
            data[:start] + WORDS[rng.integers(len(WORDS))] + data[stop:],
            b"\n".join(lines[:line] + [lines[line]] * 2 * (turn % 8 > 3) + lines[line + 1 :]),
        ][turn % 4]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [name for name in WRITERS if name != "eight.laz"])  # its decoder is slow on garbage
def test_only_our_own_error_comes_out_of_a_damaged_scan(tmp_path, name):
    path, refused = WRITERS[name](tmp_path / name), 0
    for data in mutations(path.read_bytes(), 80):
        path.write_bytes(data)
        try:
            scan = read_scan(path)
            infer_frame(scan)
        except CorepaintError as error:
            assert name in str(error) and "\n" not in str(error)
            refused += 1
        else:
            assert all(len(values) == len(scan) for values in scan.fields.values())
    assert refused


@pytest.mark.parametrize(
    ("name", "content", "read"),
    [
        (
            "a.csv",
            "x,y,z,class,new_object\n1.5,2,3,chair,yes\n4,5,6,7,\n",
            lambda p: read_clicks(p, read_classes("s3dis")),
        ),
        ("a.csv", "id,name,colour,instances\n1,wall,#aabbcc,no\n2,chair,1 2 3,yes\n", read_classes),
        ("a.json", '[{"id": 1, "name": "wall", "colour": [1, 2, 3]}, "chair"]', read_classes),
        ("a.csv", "scan,classes\na,chair table\na,wall\n", lambda p: read_tags(p, read_classes("s3dis"), [p])),
    ],
)
def test_only_our_own_error_comes_out_of_a_damaged_list(tmp_path, name, content, read):
    refused = 0
    for data in mutations(content.encode(), 200):
        (tmp_path / name).write_bytes(data)
        try:
            read(tmp_path / name)
        except CorepaintError as error:
            assert name in str(error) and "\n" not in str(error)
            refused += 1
    assert refused


@pytest.mark.parametrize("name", sorted(WRITERS.keys() - UNCOUNTED))
def test_a_cut_file_is_refused(tmp_path, name):
    path = WRITERS[name](tmp_path / name)
    path.write_bytes(path.read_bytes()[:-70])
    with pytest.raises(CorepaintError, match="truncated"):
        read_scan(path)


def promising(path, count):
    data = path.read_bytes()
    if path.suffix == ".las":
        return data[:107] + struct.pack("<I", count) + data[111:]
    if path.suffix == ".laz":
        return data[:247] + struct.pack("<Q", count) + data[255:]
    if path.suffix == ".glb":
        accessors = [{"bufferView": 0, "componentType": 5126, "count": count, "type": "VEC3"}]
        return samples.glb(path, accessors=accessors).read_bytes()
    if path.suffix == ".npy":
        return data.replace(b"(40, 6), }" + b" " * 10, f"({count}, 6), }}".ljust(20).encode())
    return re.sub(rb"(vertex |POINTS |\A)40\n", rb"\g<1>%d\n" % count, data)


@pytest.mark.parametrize(("count", "cause"), [(90_000_000, "truncated"), (100_000_001, "limit of 100,000,000")])
@pytest.mark.parametrize("name", sorted(samples.COLOURED.keys() - UNCOUNTED))
def test_a_false_count_is_refused_before_allocating(tmp_path, name, count, cause):
    path = WRITERS[name](tmp_path / name)
    read_scan(path)  # loads the libraries
    path.write_bytes(promising(path, count))
    tracemalloc.start()
    try:
        with pytest.raises(CorepaintError, match=cause):
            read_scan(path)
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("a.ply", None, "no such file"), ("a.ply", b"", "empty"), ("a.docx", b"x", "not a kind of scan"),
     ("a.xyz", b"nan nan nan", "finite"), ("a.bin", b"CCB2" + bytes(60), "CloudCompare")],
)  # fmt: skip
def test_a_file_that_is_no_scan(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(CorepaintError, match=f"{name}: .*{cause}"):
        read_scan(tmp_path / name)
