"""One dict as a record of the library, or as the row of numbers that a policy expects."""

import collections
import ctypes
import math
import threading
from collections.abc import Mapping
from typing import Any

from ._columns import dense_block
from ._constants import FieldKind
from ._fields import Field, hashes_in, new_field
from ._library import Handle, create, lib
from ._model import Model
from ._tables import hash_strings
from ._values import LIST, MISSING, c_string, items_of, number, shown, sort_of, vector
from .errors import InputError

_NUMBER = FieldKind.NUMBER  # an enum's member is slow to look up


def new_record() -> Handle:
    return create(lib.cb_record_destroy, lib.cb_record_create)


class _Scratch(threading.local):
    """Each thread's own records. Those for rows, by length, hold one vector and need no clearing."""

    def __init__(self) -> None:
        self.record = new_record()
        self.row_records: dict[int, Handle] = collections.defaultdict(new_record)


scratch = _Scratch()


def _add_strings(record: Handle, field: Field, texts: list[str]) -> None:
    if any(map(hashes_in, texts)):
        hashes = sorted({each for row in hash_strings(field, texts) for each in row})
        array = (ctypes.c_uint64 * len(hashes))(*hashes)
        lib.cb_record_set_hashes(record, field.c_name, field.kind, array, len(hashes))
        return
    add = lib.cb_record_add_text if field.kind is FieldKind.TEXT else lib.cb_record_add_category
    for text in texts:
        add(record, field.c_name, c_string(field.what, text))


def _add_value(record: Handle, field: Field, value: Any, met: list[Field]) -> None:
    sort = sort_of(value)
    field.check_takes(sort)
    if field.kind is FieldKind.NUMBER:
        lib.cb_record_set_number(record, field.c_name, number(field.what, value))
    elif field.kind is FieldKind.VECTOR:
        row = vector(field.what, value, field.length)
        lib.cb_record_set_vector(record, field.c_name, row.tobytes(), len(row))
    else:
        items = value if sort is LIST else (value,)
        texts = [field.spell(item) for item in items if sort_of(item) is not MISSING]
        _add_strings(record, field, texts)
        if field.values is not None and any(text not in field.values for text in texts):
            met.append(field.with_values(text for text in texts if not hashes_in(text)))


def fill_record(
    model: Model, record: Handle, values: Mapping[Any, Any], of_candidates: bool, met: list[Field]
) -> None:
    """`met` gains the fields and categories that the model has not listed yet."""
    lib.cb_record_clear(record)
    known = model.note.fields
    for key, value in values.items():
        field = known.get((key, of_candidates))
        # Most values are floats, or categories that were met before, which need no checks.
        if field is not None and value.__class__ is float and field.kind is _NUMBER:
            if not math.isnan(value):
                lib.cb_record_set_number(record, field.c_name, value)
            continue
        if field is not None and value.__class__ is str and value in (field.values or ()):
            lib.cb_record_add_category(record, field.c_name, value.encode())
            continue
        sort = sort_of(value)
        if sort is MISSING or (sort is LIST and not (value := items_of(f'field "{key}"', value))):
            continue
        if field is None:
            field = new_field(key, of_candidates, value, model.note.declared.get(key))
            met.append(field)
        _add_value(record, field, value, met)


def dense_row(model: Model, values: Mapping[Any, Any]) -> list[float]:
    fields = [field for field in model.note.fields.values() if not field.of_candidates]
    if not fields and model.context_dim:
        raise InputError(
            f"the context is {shown(values)}, but the policy takes a row of {model.context_dim} "
            "numbers; one with no context_dim takes dicts"
        )
    return [cell for field in fields for cell in dense_block(field, [values.get(field.name)])[0]]
