"""A scan's rows in the parts that are labelled one at a time, and which of those an edit has reached."""

from typing import TYPE_CHECKING, Any

import numpy as np

from annotator.model.layers import ALL, Rows, differences
from annotator.session.cloud import Cloud

if TYPE_CHECKING:
    from ml.survey import Survey


class Parts:
    """A part is what one tile owns. The points that the method does not see, if there are any, are one more."""

    def __init__(self, cloud: Cloud, survey: "Survey") -> None:
        self.tiles = len(survey.tiles)
        self.rows: list[Rows] = [ALL]
        if self.tiles > 1 or not cloud.is_whole:
            self.rows = [cloud.file_rows(tile.own) for tile in survey.tiles]
            self.rows += [] if cloud.is_whole else [np.flatnonzero(~cloud.usable)]
        self._owner = cloud.scatter(survey.owner, np.uint16, rest=self.tiles)
        self._known: dict[str, tuple[Any, list[object]]] = {}

    def revisions(self, holder: object, *names: str) -> list[tuple[object, ...]]:
        """For each part, a token for each of the holder's layers. It lasts as long as those rows stay the same."""
        return list(zip(*(self._revised(name, getattr(holder, name)) for name in names), strict=True))

    def declare(self, holder: object, names: tuple[str, ...], revisions: list[tuple[object, ...]]) -> None:
        """Say what `revisions` would otherwise have to find out."""
        for name, tokens in zip(names, zip(*revisions, strict=True), strict=True):
            self._known[name] = getattr(holder, name), list(tokens)

    def _revised(self, name: str, layer: Any) -> list[object]:
        before, tokens = self._known.get(name, (None, [None] * len(self.rows)))
        if before is not layer:
            changed = np.ones(len(tokens), bool)
            if before is not None and self.tiles > 1:
                changed = np.bincount(self._owner[differences(before, layer)], minlength=len(tokens)) > 0
            tokens = [object() if is_new else token for is_new, token in zip(changed, tokens, strict=True)]
            self._known[name] = layer, tokens
        return tokens
