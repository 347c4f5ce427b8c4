"""Single Python values, checked on their way to C. ctypes would wrap or cut many without a word."""

import decimal
import functools
import math
import numbers
import os
import re
import reprlib
from collections.abc import Mapping
from enum import IntEnum
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .errors import InputError

Label = str | int | float | bool
Floats = NDArray[np.float64]
PathLike = str | os.PathLike[str]
Member = TypeVar("Member", bound=IntEnum)

# What a value can be. These read well in a message.
MISSING, BOOLEAN, NUMBER, STRING, LIST, DICT = (
    "missing",
    "a boolean",
    "a number",
    "a string",
    "a list",
    "a dict",
)

_WHOLE_WITH_ZEROS = re.compile(r"(-?[0-9]{1,30})[.,](?!000\Z)0+")


def _sort_of_type(kind: type) -> str:
    if kind.__name__ in ("NoneType", "NAType", "NaTType", "MaskedConstant"):
        return MISSING
    if issubclass(kind, (bool, np.bool_)):
        return BOOLEAN
    if issubclass(kind, (numbers.Real, decimal.Decimal)) and kind.__name__ != "timedelta64":
        return NUMBER
    if issubclass(kind, str):
        return STRING
    if issubclass(kind, (list, tuple, set, frozenset, range, np.ndarray)):
        return LIST
    return DICT if issubclass(kind, Mapping) else f"of type {kind.__name__}"


sort_of_type = functools.lru_cache(maxsize=None)(_sort_of_type)


def sort_of(value: Any) -> str:
    sort = sort_of_type(value.__class__)
    return MISSING if sort is NUMBER and value != value else sort  # noqa: PLR0124


def shown(value: Any) -> str:
    return reprlib.repr(value.item() if isinstance(value, np.generic) else value)


def items_of(what: str, value: Any) -> list[Any]:
    """The items of a list, or of anything like one that is not a string."""
    if sort_of(value) not in (STRING, DICT) and not isinstance(value, bytes):
        try:
            return list(value)
        except TypeError:
            pass
    raise InputError(f"{what} is {shown(value)}; it must be a list")


def number(what: str, value: Any) -> float:
    """NaN if it is missing."""
    if isinstance(value, float):
        return value
    sort = sort_of(value)
    if sort is MISSING:
        return math.nan
    if sort is not NUMBER and sort is not BOOLEAN:
        raise InputError(f"{what} is {shown(value)}; it must be a number")
    try:
        return float(value)
    except OverflowError:
        raise InputError(f"{what} is too large for a float") from None


def whole(what: str, value: Any, lowest: int, highest: int) -> int:
    if sort_of(value) is not NUMBER or not lowest <= value <= highest or value != int(value):
        raise InputError(
            f"{what} is {shown(value)}; it must be a whole number from {lowest} to {highest}"
        )
    return int(value)


def floats(what: str, values: Any) -> Floats:
    """Numbers in any shape, as a contiguous array with NaN for those that are missing."""
    if type(values).__name__ == "MaskedArray":
        values = values.tolist()
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{what} has rows of different lengths") from None
    if array.dtype.kind in "biuf":
        return np.asarray(array, np.float64, order="C")
    if array.dtype.kind in "mM":
        raise InputError(f"{what} holds times; it must hold numbers")
    cells = np.asarray(values, object)
    return np.array([number(f"a value of {what}", cell) for cell in cells.flat]).reshape(
        cells.shape
    )


def vector(what: str, values: Any, length: int | None = None) -> Floats:
    array = floats(what, values)
    if array.ndim > 1 or length not in (None, array.size):
        expected = "one row of" if length is None else length
        raise InputError(f"{what} has shape {array.shape}; it must be {expected} numbers")
    return array.reshape(-1)


def matrix(what: str, values: Any, width: int | None = None) -> Floats:
    """A flat list is taken as one column, unless `width` is more."""
    array = floats(what, values)
    if array.ndim == 1 and width in (None, 1):
        return array.reshape(-1, 1)
    if array.ndim != 2 or width not in (None, array.shape[1]):
        raise InputError(f"{what} has shape {array.shape}; it must be (rows, {width or 'columns'})")
    return array


def c_string(what: str, text: Any) -> bytes:
    if not isinstance(text, str):
        raise InputError(f"{what} is {shown(text)}; it must be a string")
    if "\0" in text:
        raise InputError(f"{what} is {shown(text)}, which holds a NUL character")
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{what} is {shown(text)}, which is not valid Unicode") from None


def c_path(path: Any) -> bytes:
    if not isinstance(path, (str, bytes, os.PathLike)) or b"\0" in os.fsencode(path):
        raise InputError(f"{shown(path)} is not a path")
    return os.fsencode(path)


def spelling(what: str, value: Any) -> str:
    """A category or a label as C has it: 3 and 3.0 are "3", and True is "true"."""
    sort = sort_of(value)
    if sort is STRING:
        return str.__str__(value)
    if sort is BOOLEAN:
        return "true" if value else "false"
    if sort is not NUMBER or abs(value) == math.inf:
        raise InputError(f"{what} is {shown(value)}; it must be a string, a number or a boolean")
    if value != int(value):
        return str(value)
    if isinstance(value, (float, np.floating)) and abs(np.spacing(value)) > 1:
        raise InputError(f"{what} is {shown(value)}, a float too large to have kept all its digits")
    return str(int(value))


def plain_spelling(text: str) -> str:
    """The same for a string that stands for a number or a boolean, by the tool's rule."""
    if text.lower() in ("true", "false"):
        return text.lower()
    match = _WHOLE_WITH_ZEROS.fullmatch(text)
    return match[1] if match else text


def member(what: str, kind: type[Member], name: Any) -> Member:
    """An enum's member, by its name in lower case."""
    members = {each.name.lower(): each for each in kind}
    if not isinstance(name, str) or name not in members:
        raise InputError(f"{what} is {shown(name)}; it must be one of {', '.join(members)}")
    return members[name]
