"""Whole columns, from frames, arrays and lists. pandas is never imported here, only recognised."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._fields import Field
from ._values import (
    BOOLEAN,
    DICT,
    LIST,
    MISSING,
    NUMBER,
    Floats,
    floats,
    items_of,
    matrix,
    shown,
    sort_of,
    sort_of_type,
    vector,
)
from .errors import InputError

Indices = NDArray[np.intp]


def is_pandas(value: Any, name: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, getattr(pandas, name))


def as_column(what: str, values: Any) -> Any:
    """A Series or an array. Lists become arrays of objects, so that 1 and "a" stay as they are."""
    if is_pandas(values, "Series"):
        return values
    if is_pandas(values, "Index") or is_pandas(values, "Categorical"):
        return sys.modules["pandas"].Series(values)
    if is_pandas(values, "DataFrame"):
        return floats(what, values)
    if type(values) is np.ndarray and values.ndim > 0:
        return values
    items = items_of(what, values)
    return np.fromiter(items, object, len(items))


class Data:
    """Rows that the caller gave: named columns, or else a matrix of numbers."""

    def __init__(self, data: Any) -> None:
        self.columns: dict[str, Any] = {}
        self.matrix: Floats | None = None
        self._index = None
        if is_pandas(data, "DataFrame"):
            self.rows, self._index = len(data), data.index
            named = list(data.items())
        elif isinstance(data, Mapping):
            named = [(key, as_column(f'column "{key}"', each)) for key, each in data.items()]
            self.rows = len(named[0][1]) if named else 0
        elif isinstance(data, np.ndarray) and data.dtype.names and data.ndim == 1:
            self.rows, named = len(data), [(name, data[name]) for name in data.dtype.names]
        elif isinstance(data, (list, tuple)) and all(sort_of(row) is DICT for row in data):
            keys = dict.fromkeys(key for row in data for key in row)
            self.rows, named = len(data), [(key, [row.get(key) for row in data]) for key in keys]
        else:
            self.matrix, named = floats("the data", data), []
            if self.matrix.ndim != 2:
                raise InputError(
                    f"the data has shape {self.matrix.shape}; it must be a frame, a dict of "
                    "columns, a list of dicts, or a matrix with a row for each round"
                )
            self.rows = len(self.matrix)
        for key, values in named:
            if str(key) in self.columns:
                raise InputError(f'two columns are named "{key}"')
            self.columns[str(key)] = self.checked(f'column "{key}"', values)

    def checked(self, what: str, values: Any) -> Any:
        """Values for each row, as a column."""
        index = values.index if is_pandas(values, "Series") else None
        column = as_column(what, values)
        if len(column) != self.rows:
            raise InputError(f"{what} has {len(column)} rows, but the data has {self.rows}")
        if index is not None and self._index is not None and not index.equals(self._index):
            raise InputError(f"{what} has another index than the frame; align it, or pass an array")
        return column

    def column(self, name: Any) -> Any:
        if str(name) not in self.columns:
            raise InputError(f'the data has no column "{name}"; it has {shown(list(self.columns))}')
        return self.columns[str(name)]


def is_categorical(column: Any) -> bool:
    return bool(column.dtype.name == "category")


def is_numeric(column: Any) -> bool:
    return column.dtype.kind in "biuf"


def first_value(column: Any) -> Any:
    """The first that is neither missing nor an empty list, or None."""
    for value in column:
        sort = sort_of(value)
        if sort is not MISSING and (sort is not LIST or items_of("a value", value)):
            return value
    return None


def check_one_sort(what: str, values: Any) -> None:
    examples = {sort_of(value): value for value in values}
    examples.pop(MISSING, None)
    if len(examples) > 1:
        first, second, *_ = examples.values()
        raise InputError(f"{what} mixes types: it holds both {shown(first)} and {shown(second)}")


def _factorize_objects(what: str, cells: list[Any]) -> tuple[Indices, list[Any]]:
    try:
        places = {value: place for place, value in enumerate(dict.fromkeys(cells))}
    except TypeError:
        check_one_sort(what, cells)
        raise InputError(f"{what} holds {shown(first_value(cells))}, not single values") from None
    # To a dict, True is 1, so the distinct values alone would not show that mixture.
    sorts = {sort_of_type(kind) for kind in set(map(type, cells))}
    if {BOOLEAN, NUMBER} <= sorts:
        check_one_sort(what, cells)
    return np.fromiter(map(places.__getitem__, cells), np.intp, len(cells)), list(places)


def factorize(what: str, column: Any) -> tuple[Indices, list[Any]]:
    """The distinct values, all of one sort, and each row's place among them, or -1 if missing."""
    if column.ndim != 1:
        raise InputError(f"{what} has shape {column.shape}; it must have one value a row")
    if column.dtype == object or (isinstance(column, np.ndarray) and not is_numeric(column)):
        codes, values = _factorize_objects(what, column.tolist())
    elif isinstance(column, np.ndarray):
        ordered = np.unique(column)
        codes, values = np.searchsorted(ordered, column), list(ordered)
    else:
        codes, distinct = column.factorize()
        values = list(distinct.to_numpy(getattr(column.dtype, "numpy_dtype", None)))
    check_one_sort(what, values)
    is_present = np.array([sort_of(value) is not MISSING for value in values] + [False])
    places = np.where(is_present, np.cumsum(is_present) - 1, -1)
    return places[codes], [value for value, present in zip(values, is_present) if present]


def numbers(what: str, column: Any, width: int = 1) -> Floats:
    """Rows x width, from a matrix, a column of numbers or a column of lists."""
    if is_numeric(column) and not isinstance(column, np.ndarray):
        column = column.to_numpy(np.float64, na_value=np.nan)
    if is_numeric(column) or column.ndim > 1:
        return matrix(what, column, width)
    if sort_of(first_value(column)) is LIST or width > 1:
        rows = np.full((len(column), width), np.nan)
        for row, cell in enumerate(column):
            if sort_of(cell) is not MISSING:
                rows[row] = vector(f"row {row} of {what}", cell, width)
        return rows
    codes, values = factorize(what, column)
    distinct = floats(what, np.fromiter(values, object, len(values)))
    return np.append(distinct, np.nan)[codes].reshape(-1, 1)


def flatten(what: str, column: Any) -> tuple[Indices, Any]:
    """A column of lists, as where each row's items start and one column of them all."""
    starts, items = np.zeros(len(column) + 1, np.intp), []
    for row, cell in enumerate(column):
        if sort_of(cell) is not MISSING:
            items += items_of(f"row {row} of {what}", cell)
        starts[row + 1] = len(items)
    return starts, as_column(what, items)


def dense_block(field: Field, values: Any) -> Floats:
    """A column's part of a context of plain numbers, laid out as the tool does."""
    column = as_column(field.what, values)
    if field.indicators is not None:
        codes, distinct = factorize(field.what, column)
        texts = [field.spell(value) for value in distinct] + [""]
        return np.array([[text == kept for kept in field.indicators] for text in texts], float)[
            codes
        ]
    block = numbers(field.what, column)
    is_missing = np.isnan(block)
    if np.isnan(field.fill) and is_missing.any():
        raise InputError(
            f"{field.what} is missing in row {is_missing.argmax()}; only a policy with no "
            "context_dim takes missing values"
        )
    block = np.where(is_missing, field.fill, block)
    return np.hstack([block, is_missing]) if field.marks_missing else block
