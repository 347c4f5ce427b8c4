"""What a policy knows of its fields, so that a value means in serving what it meant in training."""

import dataclasses
import functools
import math
import re
from collections.abc import Iterable
from typing import Any

from ._constants import FieldKind
from ._values import (
    BOOLEAN,
    LIST,
    MISSING,
    NUMBER,
    STRING,
    c_string,
    plain_spelling,
    sort_of,
    spelling,
)
from .errors import InputError

# The vector that holds a plain row of numbers, where contexts are records.
ROW_FIELD = "x"

# A category's values are listed while there are no more than this, to name them in a journal.
MOST_LISTED_VALUES = 1000

# A journal has categories and words as hashes. They are written as the tool exports them.
_HASHES = re.compile(r"#[0-9a-f]{16}(?: #[0-9a-f]{16})*")

_KIND_TEXTS = {
    FieldKind.NUMBER: "a number",
    FieldKind.VECTOR: "a vector",
    FieldKind.CATEGORY: "a category",
    FieldKind.TEXT: "text",
}
_SORTS_TAKEN = {
    FieldKind.NUMBER: (NUMBER, BOOLEAN),
    FieldKind.VECTOR: (LIST,),
    FieldKind.CATEGORY: (STRING, NUMBER, BOOLEAN, LIST),
    FieldKind.TEXT: (STRING,),
}


@dataclasses.dataclass(frozen=True)
class Field:
    name: str
    kind: FieldKind
    of_candidates: bool = False
    length: int = 0  # of a vector
    as_written: bool = False  # a category that came as strings, which keep their spelling
    values: dict[str, None] | None = None  # of a category, in order; None once they are too many

    # How the tool lays a column out in a context of plain numbers.
    indicators: list[str] | None = None
    fill: float = math.nan
    marks_missing: bool = False

    @functools.cached_property
    def c_name(self) -> bytes:
        return c_string("a field's name", self.name)

    @functools.cached_property
    def what(self) -> str:
        return f'field "{self.name}"'

    def check_takes(self, sort: str) -> None:
        if sort not in _SORTS_TAKEN[self.kind]:
            raise InputError(
                f"{self.what} is {sort}, but the policy takes it as {_KIND_TEXTS[self.kind]}"
            )

    def spell(self, value: Any) -> str:
        if self.kind is FieldKind.TEXT:
            self.check_takes(sort_of(value))
            return spelling(self.what, value)
        text = spelling(self.what, value)
        if isinstance(value, str):
            return text if self.as_written else plain_spelling(text)
        if self.values and text not in self.values:
            self._check_is_new(value, text)
        return text

    def _check_is_new(self, value: Any, text: str) -> None:
        """A value that was learned under another spelling would be taken for one never seen."""
        listed = self.values or {}
        if listed.keys() <= {"true", "false"} and text in ("0", "1"):
            raise InputError(f"{self.what} is {text}, but the policy learned it as a boolean")
        for known in listed if self.as_written else ():
            if plain_spelling(known) == text:
                raise InputError(
                    f'{self.what} is {value}, but the policy learned it as the string "{known}"'
                )

    def with_values(self, met: Iterable[str] | None) -> "Field":
        if self.values is None:
            return self
        values = None if met is None else self.values | dict.fromkeys(met)
        is_listed = values is not None and len(values) <= MOST_LISTED_VALUES
        return dataclasses.replace(self, values=values if is_listed else None)


def joined(
    known: dict[tuple[str, bool], Field], met: Iterable[Field]
) -> dict[tuple[str, bool], Field]:
    """Fields by name and side, with the values that any of their copies lists."""
    fields = dict(known)
    for field in met:
        key = field.name, field.of_candidates
        fields[key] = fields[key].with_values(field.values) if key in fields else field
    return fields


def new_field(name: str, of_candidates: bool, sample: Any, declared: FieldKind | None) -> Field:
    """The field that a first value, which is not missing, calls for."""
    sort = item_sort = sort_of(sample)
    if sort is LIST:
        sorts = (sort_of(item) for item in sample)
        item_sort = next((each for each in sorts if each is not MISSING), NUMBER)
    if item_sort not in (NUMBER, BOOLEAN, STRING):
        raise InputError(
            f'field "{name}" holds a value that is {item_sort}; a field takes numbers, strings, '
            "booleans or lists of them"
        )
    if declared is FieldKind.TEXT:
        return Field(name, FieldKind.TEXT, of_candidates)
    if declared is FieldKind.CATEGORY or item_sort is STRING or sort is BOOLEAN:
        as_written = item_sort is STRING
        return Field(name, FieldKind.CATEGORY, of_candidates, as_written=as_written, values={})
    if sort is LIST:
        return Field(name, FieldKind.VECTOR, of_candidates, len(sample))
    return Field(name, FieldKind.NUMBER, of_candidates)


def hashes_in(text: str) -> list[int] | None:
    """The hashes that a string stands for, if it is one that a journal gave."""
    if text.startswith("#") and _HASHES.fullmatch(text):
        return [int(word[1:], 16) for word in text.split()]
    return None


def hash_text(value: int) -> str:
    return f"#{value:016x}"
