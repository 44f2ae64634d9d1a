"""The kinds of thing in generated rooms, and which of them a user's class name calls to mind."""

import re
from collections.abc import Sequence

import numpy as np

_NAMES = {
    "wall": (),
    "floor": ("ground",),
    "ceiling": (),
    "cabinet": ("cupboard", "kitchen cabinet"),
    "bed": (),
    "chair": ("armchair", "office chair", "seat"),
    "sofa": ("couch",),
    "table": ("coffee table", "dining table"),
    "door": (),
    "window": (),
    "bookshelf": ("bookcase", "bookshelves", "shelf", "shelves"),
    "picture": ("painting", "poster"),
    "counter": ("countertop", "worktop"),
    "desk": (),
    "curtain": (),
    "refrigerator": ("fridge",),
    "shower curtain": (),
    "toilet": (),
    "sink": ("basin", "washbasin"),
    "bathtub": ("bath", "tub"),
    "otherfurniture": ("furniture",),
    "board": ("whiteboard", "blackboard"),
    "column": ("pillar",),
    "beam": (),
    "other": ("clutter", "misc", "object"),
}
KINDS = tuple(_NAMES)
STRUCTURE = ("wall", "floor", "ceiling")
"""Kinds that are no objects: they have no centre and no objectness."""

_FALLS_BACK_TO = {"column": "wall", "desk": "table", "shower curtain": "curtain", "cabinet": "bookshelf"}


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold()).removesuffix("s")


_KIND_NAMED = {_key(name): kind for kind, names in _NAMES.items() for name in (kind, *names)}


def places_in(known: Sequence[str], names: Sequence[str]) -> np.ndarray:
    """The place of each of `names` among `known`, whatever its letter case and spacing; -1 if it is not there."""
    places = {_key(name): i for i, name in enumerate(known)} | {name: i for i, name in enumerate(known)}
    return np.array([places.get(name, places.get(_key(name), -1)) for name in names])


def membership(names: Sequence[str]) -> np.ndarray:
    """(classes, kinds) 1 where a class stands for a kind. An unknown name gets a row of zeros.

    A kind that the list does not name goes to its nearest relative, or else to the list's catch-all class.
    """
    named = [_KIND_NAMED.get(_key(name)) for name in names]
    table = np.zeros((len(names), len(KINDS)), np.float32)
    for column, kind in enumerate(KINDS):
        owner = next((k for k in (kind, _FALLS_BACK_TO.get(kind), "other") if k and k in named), "")
        table[:, column] = [k == owner for k in named]
    return table
