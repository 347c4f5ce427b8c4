"""The JSON in a policy's note. It is the tool's, so each opens the other's models."""

import json
import math
from collections.abc import Iterable
from typing import Any

from ._constants import FieldKind
from ._fields import Field, joined
from ._values import Label
from .errors import InputError

_VERSION_KEY, _DENSE, _RECORDS = "cbandit_tool", 1, 2
_KINDS = {
    "number": FieldKind.NUMBER,
    "vector": FieldKind.VECTOR,
    "category": FieldKind.CATEGORY,
    "words": FieldKind.TEXT,
}
_KIND_NAMES = {kind: name for name, kind in _KINDS.items()}


def _read_field(column: dict[str, Any], is_plain: bool) -> Field:
    implied = "category" if "categories" in column else "number"
    return Field(
        str(column["name"]),
        _KINDS[column.get("kind", implied)],
        bool(column.get("of_candidates")),
        int(column.get("length", 0)),
        bool(column.get("as_written", not is_plain)),
        dict.fromkeys(map(str, column["values"])) if "values" in column else None,
        list(map(str, column["categories"])) if "categories" in column else None,
        math.nan if column.get("fill") is None else float(column["fill"]),
        bool(column.get("marks_missing")),
    )


def _record_column(field: Field) -> dict[str, Any]:
    column = {
        "name": field.name,
        "kind": _KIND_NAMES[field.kind],
        "of_candidates": field.of_candidates,
    }
    if field.as_written and field.kind is FieldKind.CATEGORY:
        column["as_written"] = True
    if field.values is not None:
        column["values"] = list(field.values)
    if field.kind is FieldKind.VECTOR:
        column["length"] = field.length
    return column


def _dense_column(field: Field) -> dict[str, Any]:
    if field.indicators is not None:
        return {"name": field.name, "categories": field.indicators}
    fill = None if math.isnan(field.fill) else field.fill
    return {"name": field.name, "fill": fill, "marks_missing": field.marks_missing}


def numbered_names(count: int) -> list[str]:
    return [f"x{index + 1}" for index in range(count)]


class Note:
    """The fields and labels in a note. One that a host wrote is empty here, and is never replaced.

    The member "python" has what the tool does not keep: the labels in their own types, the
    declared kinds, and the algorithm and options with which `fit` starts again.
    """

    def __init__(self, text: bytes) -> None:
        try:
            parsed = json.loads(text)
        except (ValueError, RecursionError):
            parsed = None
        self.is_ours = isinstance(parsed, dict) and _VERSION_KEY in parsed
        self._members: dict[str, Any] = parsed if self.is_ours else {}
        version = self._members.get(_VERSION_KEY, _RECORDS)
        if version not in (_DENSE, _RECORDS):
            raise InputError("the model describes its columns in the way of a newer release")
        try:
            self._read(version)
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"the model's note is damaged: {error!r}") from None

    def _read(self, version: int) -> None:
        python = self._members.get("python", {})
        is_plain = version == _DENSE or bool(self._members.get("plain_spelling"))
        columns = [] if python.get("numbered") else self._members.get("columns", [])
        fields = [_read_field(column, is_plain) for column in columns]
        self.fields = {(field.name, field.of_candidates): field for field in fields}
        self.labels: list[Label] = list(python.get("labels", self._members.get("labels", [])))
        self.declared = {name: _KINDS[kind] for name, kind in python.get("declared", {}).items()}
        self.recipe: tuple[str, str] | None = None
        if "algorithm" in python:
            self.recipe = str(python["algorithm"]), str(python["options"])

    def meet(self, fields: Iterable[Field]) -> None:
        """Readers hold no lock, so they are given a new dict and never see one change."""
        self.fields = joined(self.fields, fields)

    def text(
        self, context_dim: int | None, labels: list[Label], spellings: list[str] | None
    ) -> bytes:
        """`spellings` are the labels as C has them, or None in a space that can have no arms."""
        members: dict[str, Any] = {"action": "action", **self._members}
        python: dict[str, Any] = {}
        fields = list(self.fields.values())
        if context_dim is None:
            members |= {_VERSION_KEY: _RECORDS, "plain_spelling": True}
            members["columns"] = [_record_column(field) for field in fields]
        else:
            fields = [field for field in fields if not field.of_candidates]
            if not fields:
                python["numbered"] = True
                fields = [Field(name, FieldKind.NUMBER) for name in numbered_names(context_dim)]
            members |= {_VERSION_KEY: _DENSE, "columns": [_dense_column(each) for each in fields]}
        if spellings is not None:
            members["labels"] = spellings
        if labels and labels != spellings:
            python["labels"] = labels
        if self.declared:
            python["declared"] = {name: _KIND_NAMES[kind] for name, kind in self.declared.items()}
        if self.recipe:
            python["algorithm"], python["options"] = self.recipe
        return json.dumps(members | {"python": python}, ensure_ascii=False).encode()
