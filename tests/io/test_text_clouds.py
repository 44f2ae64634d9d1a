import locale
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from annotator.io import read_scan
from annotator.io.class_lists import read_classes
from annotator.io.click_lists import read_clicks
from annotator.model.errors import CorepaintError
from tests.io import samples
from tests.io.samples import RGB, XYZ

CLEAN = "x,y,z,red,green,blue\n" + "".join(",".join(f"{v:g}" for v in row) + "\n" for row in np.c_[XYZ, RGB])
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
VARIANTS = {
    "semicolons and decimal commas": GERMAN,
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "spaces and decimal commas": GERMAN.replace(";", "   "),
    "quoted decimal commas": re.sub(r"[^;\n]+", r'"\g<0>"', GERMAN).replace(";", ","),
    "mark, capitals and CRLF": "\ufeff" + CLEAN.upper().replace("\n", "\r\n"),
    "spaces around values": CLEAN.replace(",", " , "),
    "title and empty rows": "Küche, 2. Stock\n\n" + CLEAN.replace("\n", "\n,,,,,\n\n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "another column order": "\n".join(",".join(line.split(",")[::-1]) for line in CLEAN.splitlines()),
    "a commented header": "//" + CLEAN.replace(",", " "),
    "no header": GERMAN.split("\n", 1)[1],
    "a title and no header": "Scan of 3 May 2024\n" + CLEAN.split("\n", 1)[1],
    "surveyors' names": CLEAN.replace("x,y,z", "Easting (m),Northing (m),Elevation (m)"),
    "a typographic minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
}


def read(tmp_path, content, name="a.csv"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_scan(tmp_path / name)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_cloud_as_people_save_it(tmp_path, variant):
    scan = read(tmp_path, VARIANTS[variant])
    assert_array_equal(scan.xyz, XYZ)
    assert_array_equal(scan.rgb, RGB)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace(".", ","), "decimal commas need quotes"),
        ("x;y;z\n1.234;2,5;3\n", "thousands separators"),
        ("x;y;z\n1;2;3\n1.234,5;2;3\n", "line 3 has '1.234,5'"),
        ("x;y;z\n1.234,5;2;3\n1;2;3\n", "line 2 has '1.234,5'"),
        ("x,y,z\n#DIV/0!,2,3\n1,2,3\n", "line 2 has '#DIV/0!'"),
        ("1 2 3\n4 5 6\n7 8", "line 3 has 2 values"),
        ("5\n1.000 2.000 3.000\n4.000 5.000 6.000\n", "promises 5 points"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("Just a note\n", "no points"),
    ],
)
def test_an_unclear_cloud_gets_its_cause(tmp_path, content, cause):
    with pytest.raises(CorepaintError, match=f"a.csv.*{cause}"):
        read(tmp_path, content)


NORMAL = XYZ / np.linalg.norm(XYZ, axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("table", "names"),
    [
        ([XYZ, np.arange(40) / 7], "x y z intensity"),
        ([XYZ, np.abs(NORMAL)], "x y z nx ny nz"),
        ([XYZ, NORMAL, RGB], "x y z nx ny nz red green blue"),
        ([XYZ, RGB / 255, NORMAL], "x y z red green blue nx ny nz"),
        ([XYZ, RGB, np.full(40, 255)], "x y z red green blue column7"),
        ([XYZ, RGB, np.arange(40) % 3], "x y z red green blue column7"),
        ([XYZ, np.arange(40) / 40, RGB], "x y z intensity red green blue"),
        ([XYZ, np.arange(40) * 100, RGB], "x y z intensity red green blue"),
        ([np.arange(1, 41), XYZ], "id x y z"),
    ],
)
def test_columns_without_a_header_are_known_by_their_values(tmp_path, table, names):
    assert list(read_scan(samples.text(tmp_path / "a.txt", table=np.column_stack(table))).fields) == names.split()


def test_text_columns_missing_values_and_stated_units(tmp_path):
    scan = read(tmp_path, 'x [mm],y [mm],z [mm],room\n1,2,3,"Küche, groß"\n4,,6,=1+1\n')
    assert scan.fields["room"].tolist() == ["Küche, groß", "=1+1"]
    assert (scan.finite.tolist(), scan.units) == ([True, False], "mm")


def test_a_pts_file_of_several_stations(tmp_path):
    assert read(tmp_path, "2\n1 2 3\n4 5 6\n1\n7 8 9\n", "a.pts").xyz[:, 0].tolist() == [1, 4, 7]


@pytest.fixture
def decimal_comma_locale():
    before = locale.setlocale(locale.LC_ALL)
    try:
        locale.setlocale(locale.LC_ALL, "de_DE.UTF-8")  # as Qt does at its start, on a German desktop
    except locale.Error:
        pytest.skip("the locale de_DE.UTF-8 is not installed")
    yield
    locale.setlocale(locale.LC_ALL, before)


def test_the_locale_changes_nothing(tmp_path, decimal_comma_locale):
    for name, write in samples.COLOURED.items():
        np.testing.assert_allclose(read_scan(write(tmp_path / name)).xyz, XYZ, atol=1e-9)
    (tmp_path / "clicks.csv").write_text("x,y,z,class\n1.5,2.25,3,chair")
    assert read_clicks(tmp_path / "clicks.csv", read_classes("scannet"))[0].xyz == (1.5, 2.25, 3)
