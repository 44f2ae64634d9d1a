import json

import pytest

from annotator.model.classes import ClassList, LabelClass
from annotator.model.errors import CorepaintError

CLASSES = ClassList((LabelClass(2, "Office chair", (1, 2, 3)), LabelClass(7, "floor", (4, 5, 6), False)))


def test_a_class_is_found_by_name_or_id():
    assert CLASSES.named(" office  CHAIR") == CLASSES.with_id(2)
    with pytest.raises(CorepaintError, match="the classes are Office chair, floor"):
        CLASSES.named("zebra")
    with pytest.raises(CorepaintError, match="no class has id 3"):
        CLASSES.with_id(3)


def test_json_round_trip():
    assert ClassList.from_json(json.loads(json.dumps(CLASSES.to_json()))) == CLASSES


@pytest.mark.parametrize(
    "change",
    [
        {"id": 0},
        {"id": 2**31},
        {"id": 7},
        {"id": "2"},
        {"name": "FLOOR"},
        {"name": " "},
        {"name": "a\nb"},
        {"colour": [0, 0, 256]},
    ],
)
def test_an_invalid_list_is_refused(change):
    first, second = CLASSES.to_json()
    with pytest.raises(CorepaintError):
        ClassList.from_json([first | change, second])
