"""A space's knobs, and their settings: dicts in Python, and one double a knob in the library."""

import ctypes
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ._constants import KnobKind
from ._library import Handle, copy_array, lib
from ._values import (
    MISSING,
    STRING,
    Floats,
    c_string,
    items_of,
    number,
    shown,
    sort_of,
    vector,
    whole,
)
from .errors import InputError

_LARGEST_INT64 = 2**63 - 1


def dict_of(what: str, value: Any) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{what} is {shown(value)}; it must be a dict")
    return value


def add_knob(space: Handle, name: str, values: Any) -> None:
    c_name, what = c_string("a knob's name", name), f'knob "{name}"'
    if isinstance(values, range) and values.step == 1:
        ends = values.start, values.stop - 1
        bounds = [whole(what, end, -_LARGEST_INT64, _LARGEST_INT64) for end in ends]
        lib.cb_space_add_integer(space, c_name, *bounds)
        return
    items = items_of(what, values)
    if any(sort_of(item) is STRING for item in items):
        words = [c_string(f"a value of {what}", item) for item in items]
        lib.cb_space_add_choice(space, c_name, (ctypes.c_char_p * len(words))(*words), len(words))
    elif isinstance(values, tuple):
        lib.cb_space_add_real(space, c_name, *vector(f"the pair of bounds of {what}", items, 2))
    else:
        lib.cb_space_add_levels(space, c_name, vector(what, items).ctypes, len(items))


class Knob(NamedTuple):
    name: str
    words: list[str]
    is_whole: bool

    def code(self, value: Any) -> float:
        """NaN if it is missing."""
        if not self.words or sort_of(value) is MISSING:
            return number(f'knob "{self.name}"', value)
        if sort_of(value) is not STRING or value not in self.words:
            raise InputError(f'knob "{self.name}" is {shown(value)}, but takes {shown(self.words)}')
        return self.words.index(value)

    def value(self, code: float) -> Any:
        return self.words[int(code)] if self.words else int(code) if self.is_whole else code


class KnobList(list[Knob]):
    """Empty for a space of any other kind."""

    def __init__(self, space: Handle | int) -> None:
        super().__init__()
        name, levels, count = ctypes.c_char_p(), ctypes.c_void_p(), ctypes.c_size_t()
        words = ctypes.POINTER(ctypes.c_char_p)()
        outputs = [ctypes.byref(each) for each in (name, levels, words, count)]
        while kind := lib.cb_space_knob(space, len(self), *outputs):
            numbers = copy_array(levels.value, count.value)
            is_whole = kind != KnobKind.REAL and bool((numbers == np.floor(numbers)).all())
            listed = words[: count.value] if words else []
            texts = [(text or b"").decode(errors="replace") for text in (name.value, *listed)]
            self.append(Knob(texts[0], texts[1:], is_whole))

    @property
    def names(self) -> list[str]:
        return [knob.name for knob in self]

    def _checked(self, what: str, given: Any) -> Mapping[Any, Any]:
        for name in dict_of(what, given).keys() - self.names:
            raise InputError(f"{what} names {shown(name)}, but the knobs are {shown(self.names)}")
        return dict_of(what, given)

    def codes(self, what: str, setting: Any) -> Floats:
        given = self._checked(what, setting)
        return np.array([knob.code(given.get(knob.name)) for knob in self], float)

    def cell_codes(self, what: str, column: Any) -> Floats:
        """Rows x knobs, from a column of dicts in which some may be missing."""
        cells = [cell if sort_of(cell) is not MISSING else {} for cell in column]
        return np.array([self.codes(f"row {row} of {what}", c) for row, c in enumerate(cells)])

    def setting(self, codes: Floats) -> dict[str, Any]:
        """It leaves out the knobs that do not apply."""
        pairs = zip(self, codes.tolist())
        return {knob.name: knob.value(code) for knob, code in pairs if not math.isnan(code)}

    def corners(self, what: str, offer: Any) -> Floats:
        """The two rows of a range. A knob is given a value or a tuple of two, or is left free."""
        given = self._checked(what, offer)
        corners = np.empty((2, len(self)))
        for place, knob in enumerate(self):
            value = given.get(knob.name)
            ends = value if isinstance(value, tuple) and len(value) == 2 else (value, value)
            corners[:, place] = [knob.code(end) for end in ends]
        return corners

    def offer(self, corners: Floats) -> dict[str, Any]:
        lower, upper = map(self.setting, corners.reshape(2, -1))
        return {name: (low, upper[name]) for name, low in lower.items()}
