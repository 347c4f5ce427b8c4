"""Fields, into a table of the library and out of one. Each crosses in a single call."""

import ctypes
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._columns import (
    Indices,
    factorize,
    first_value,
    flatten,
    is_categorical,
    numbers,
)
from ._constants import RECORD, FieldKind
from ._fields import MOST_LISTED_VALUES, Field, hashes_in, new_field
from ._library import Handle, copy_array, create, lib
from ._model import Model
from ._values import LIST, STRING, Floats, c_string, sort_of


class TableField(NamedTuple):
    """Numbers, or else each row's hashes from starts[row] to starts[row + 1]."""

    name: str
    kind: FieldKind
    numbers: Floats
    starts: Indices
    hashes: NDArray[np.uint64]

    def row_hashes(self) -> list[list[int]]:
        hashes, starts = self.hashes.tolist(), self.starts.tolist()
        return [hashes[start:end] for start, end in zip(starts, starts[1:])]  # noqa: RUF007


def read_fields(table: Handle | int, rows: int) -> Iterator[TableField]:
    kind, width = ctypes.c_int(), ctypes.c_size_t()
    values, starts, hashes = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
    outputs = [ctypes.byref(each) for each in (kind, values, width, starts, hashes)]
    index = 0
    while (name := lib.cb_table_field(table, index, *outputs)) is not None:
        offsets = copy_array(starts.value, rows + 1, np.intp)
        yield TableField(
            name.decode(errors="replace"),
            FieldKind(kind.value),
            copy_array(values.value, rows * width.value).reshape(rows, width.value),
            offsets,
            copy_array(hashes.value, int(offsets[-1]) if hashes else 0, np.uint64),
        )
        index += 1


def _add_strings(
    table: Any, field: Field, texts: list[str], codes: Indices, starts: Indices | None
) -> None:
    """Each distinct text is encoded once, and each row points to its own."""
    encoded = [c_string(field.what, text) for text in texts]
    buffer = np.frombuffer(b"\0".join([*encoded, b""]), np.uint8)
    sizes = np.fromiter(map(len, encoded), np.intp, len(encoded)) + 1
    addresses = (np.cumsum(sizes) - sizes).astype(np.uintp) + np.uintp(buffer.ctypes.data)
    pointers = np.append(addresses, np.uintp(0))[codes]
    offsets = None if starts is None else starts.ctypes
    lib.cb_table_add_strings(table, field.c_name, field.kind, offsets, pointers.ctypes)


def hash_strings(field: Field, texts: list[str]) -> list[list[int]]:
    """For each text, the hashes that a record would hold."""
    space = create(lib.cb_space_destroy, lib.cb_space_create_arms, RECORD, 1)
    table = create(lib.cb_table_destroy, lib.cb_table_create, space, len(texts))
    _add_strings(table, field, texts, np.arange(len(texts)), None)
    (hashed,) = read_fields(table, len(texts))
    return [hashes_in(text) or own for text, own in zip(texts, hashed.row_hashes())]


def _add_hashes(
    table: Any, field: Field, texts: list[str], codes: Indices, starts: Indices | None
) -> None:
    rows: list[list[int]] = [*hash_strings(field, texts), []]
    ends = np.append(0, np.cumsum(np.array([len(row) for row in rows])[codes])).astype(np.intp)
    hashes = np.array([each for code in codes.tolist() for each in rows[code]], np.uint64)
    offsets = ends if starts is None else ends[starts]
    lib.cb_table_add_hashes(table, field.c_name, field.kind, offsets.ctypes, hashes.ctypes)


def add_field(model: Model, table: Any, name: str, column: Any, of_candidates: bool) -> list[Field]:
    """Adds a column to the rows' records. Returns the field as met, unless it is always missing."""
    sample = first_value(column)
    if sample is None:
        return []
    field = model.note.fields.get((name, of_candidates))
    if field is None:
        implied = FieldKind.CATEGORY if is_categorical(column) else None
        field = new_field(name, of_candidates, sample, model.note.declared.get(name, implied))
    field.check_takes(sort_of(sample))
    if field.kind in (FieldKind.NUMBER, FieldKind.VECTOR):
        values = numbers(field.what, column, field.length or 1)
        lib.cb_table_add_numbers(table, field.c_name, field.kind, values.ctypes, values.shape[1])
        return [field]
    starts = None
    if sort_of(sample) is LIST:
        starts, column = flatten(field.what, column)
    codes, distinct = factorize(field.what, column)
    is_verbatim = field.as_written and sort_of(sample) is STRING
    texts = distinct if is_verbatim else [field.spell(value) for value in distinct]
    named = [text for text in texts if not hashes_in(text)]
    (_add_strings if len(named) == len(texts) else _add_hashes)(table, field, texts, codes, starts)
    return [
        field.with_values(map(str.__str__, named) if len(named) <= MOST_LISTED_VALUES else None)
    ]
