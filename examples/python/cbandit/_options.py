"""Keyword arguments as the library's options."""

from collections.abc import Mapping

from ._library import Handle, create, lib
from ._values import BOOLEAN, NUMBER, STRING, c_string, number, shown, sort_of
from .errors import InputError

Option = str | int | float | bool


def _word(name: str, value: Option) -> str:
    sort = sort_of(value)
    if sort is BOOLEAN:
        return "on" if value else "off"
    if sort is NUMBER:
        real = number(f"option {name}", value)
        return str(int(value)) if real.is_integer() and abs(real) <= 2**64 else repr(real)
    if sort is not STRING or len(str(value).split()) != 1:
        raise InputError(f"option {name} is {shown(value)}; it must be a number or one word")
    return str(value)


def options_text(options: Mapping[str, Option]) -> str:
    """A trailing underscore is dropped, so that lambda_ can stand for Python's keyword."""
    return " ".join(f"{name.rstrip('_')}={_word(name, value)}" for name, value in options.items())


def parse_options(text: str) -> Handle:
    options = create(lib.cb_options_destroy, lib.cb_options_create)
    lib.cb_options_parse(options, c_string("the options", text))
    return options
