import unicodedata
from pathlib import Path

import pytest

from annotator.io.class_lists import PRESETS, read_classes, write_classes
from annotator.io.click_lists import read_clicks
from annotator.io.tag_lists import read_tags
from annotator.model.classes import ClassList, LabelClass
from annotator.model.errors import CorepaintError

CLASSES = ClassList(
    (
        LabelClass(1, "wall", (1, 2, 3), False),
        LabelClass(4, "étagère", (0, 0, 255)),
        LabelClass(9, "shower curtain", (9, 9, 9)),
    )
)
CLICKS = "x,y,z,class\n1.5,-2.25,3,étagère\n4,5,0.125,shower curtain\n"
CLASS_LIST = "id,name,colour,instances\n1,wall,#010203,no\n4,étagère,#0000ff,yes\n9,shower curtain,#090909,yes\n"
TAGS = "scan,classes\nroom 1,wall shower curtain\nhall,étagère\n"
SCANS = [Path("room 1.ply"), Path("hall.las"), Path("untagged.ply")]

VARIANTS = {
    "clean": lambda text: text,
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "capital headings": lambda text: text.split("\n")[0].upper() + text[text.index("\n") :],
    "spaces": lambda text: text.replace(",", " , ").replace("\n", " \n "),
    "title and empty rows": lambda text: "Kitchen, first floor\n,,,\n" + text.replace("\n", "\n\n,,,\n"),
    "column order": lambda text: "\n".join(",".join(line.split(",")[::-1]) for line in text.splitlines()),
    "an extra column": lambda text: "\n".join(f"note,{line}" for line in text.splitlines()),
    "quotes": lambda text: "\n".join('"' + line.replace(",", '","') + '"' for line in text.splitlines()),
    "a note of two lines": lambda text: "note," + text.strip().replace("\n", '\n"see\nplan",'),
    "Excel's separator line": lambda text: "sep=;\n" + text.replace(",", ";"),
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="list.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("variant", VARIANTS)
def test_lists_as_people_save_them(saved, variant):
    change = VARIANTS[variant]
    clicks = [(click.xyz, click.class_id) for click in read_clicks(saved(change(CLICKS)), CLASSES)]
    assert clicks == [((1.5, -2.25, 3), 4), ((4, 5, 0.125), 9)]
    assert read_classes(saved(change(CLASS_LIST))) == CLASSES
    assert read_tags(saved(change(TAGS)), CLASSES, SCANS) == {SCANS[0]: {1, 9}, SCANS[1]: {4}}


def test_a_click_names_its_class_in_any_spelling_or_by_id(saved):
    names = [unicodedata.normalize("NFD", "ÉTAGÈRE"), "Shower_Curtain", "1"]
    clicks = read_clicks(saved("x y z class\n\n" + "\n".join(f"1 2 3 {name}" for name in names)), CLASSES)
    assert [(click.class_id, click.line) for click in clicks] == [(4, 3), (9, 4), (1, 5)]


def test_new_object_is_an_optional_column(saved):
    clicks = read_clicks(saved("x,y,z,class,New object\n1,2,3,wall,TRUE\n1,2,3,wall,\n1,2,3,wall\n"), CLASSES)
    assert [click.new_object for click in clicks] == [True, False, False]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLICKS.replace("étagère", "wal"), "line 2: unknown class 'wal'; did you mean 'wall'"),
        (CLICKS.replace(".", ","), "line 2: 6 values under 4 headings"),
        (CLICKS.replace("1.5", "nan"), "line 2: x is 'nan'"),
        (CLICKS.replace("1.5", '"1,500"'), "line 2.*thousands"),
        (CLICKS.replace("z,", ""), "no line names the columns"),
        (CLICKS.encode("cp1252"), "not UTF-8"),
        ('x,y,z,class,note\n1,2,3,wall,"left\n4,5,6,wall,\n', "line 2: a quotation mark is not closed"),
        ("", "empty"),
    ],
)
def test_a_bad_click_list_gets_its_cause(saved, content, cause):
    with pytest.raises(CorepaintError, match=f"list.csv.*{cause}"):
        read_clicks(saved(content), CLASSES)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.txt", "wall\n\nshower curtain\n"), ("a.json", '["wall", "shower curtain"]'),
     ("a.csv", "Name\nwall\nshower curtain"), ("a.csv", "id,name\n0,unlabelled\n1,wall\n2,shower curtain")],
)  # fmt: skip
def test_names_alone_make_a_class_list(saved, name, content):
    classes = [(entry.id, entry.name, entry.has_instances) for entry in read_classes(saved(content, name))]
    assert classes == [(1, "wall", False), (2, "shower curtain", True)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("id,name\n1,a\n1,b", "both have id 1"), ("id,name\n1,a\n2,A", "two classes are named"),
     ("id,name\n0,chair", "line 2"), ("name,colour\na,reddish", "reddish"), ("1,wall\n2,chair", "needs a header")],
)  # fmt: skip
def test_a_bad_class_list_gets_its_cause(saved, content, cause):
    with pytest.raises(CorepaintError, match=f"list.csv.*{cause}"):
        read_classes(saved(content))


@pytest.mark.parametrize("name", ["a.csv", "a.json"])
def test_any_name_survives_a_class_list(tmp_path, name):
    names = ["=1+1", "'=x", "../x", 'a "b", c; d', "# 1", "name", "Tür", "12"]
    classes = ClassList(tuple(LabelClass(i, name, (i, 0, 0), i % 2 > 0) for i, name in enumerate(names, 1)))
    write_classes(tmp_path / name, classes)
    assert read_classes(tmp_path / name) == classes
    assert ",=" not in (tmp_path / name).read_text("utf-8")


def test_the_presets():
    scannet, s3dis = map(read_classes, PRESETS)
    assert [entry.name for entry in scannet if not entry.has_instances] == ["wall", "floor"]
    assert (scannet.named("other").id, scannet.with_id(28).name, len(scannet), len(s3dis)) == (
        40,
        "shower curtain",
        21,
        13,
    )


@pytest.mark.parametrize(
    "content",
    ["scan,classes\nHALL.las,wall,étagère", 'scan,tags\nhall,"wall, étagère"', "scan,class\nhall,wall\nhall,étagère",
     "scan;classes\nhall;wall;étagère", "scan,class 1,classes\nhall,,wall|étagère"],
)  # fmt: skip
def test_tags_in_one_cell_many_cells_or_many_rows(saved, content):
    assert read_tags(saved(content), CLASSES, SCANS) == {SCANS[1]: {1, 4}}


@pytest.mark.parametrize(("row", "cause"), [("attic,wall", "no scan is named 'attic'"), ("hall,wall sofa", "'sofa'")])
def test_a_bad_tag_list_gets_its_cause(saved, row, cause):
    with pytest.raises(CorepaintError, match=f"line 2: .*{cause}"):
        read_tags(saved(f"scan,classes\n{row}"), CLASSES, SCANS)
