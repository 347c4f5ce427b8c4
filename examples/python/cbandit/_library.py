"""The shared library, typed by signatures.txt, and the ownership of its handles.

A call releases the GIL, and one that returns a cb_status raises if it failed.
"""

import ctypes
from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import errors
from ._constants import Status

_SCALARS = {
    "void": None,
    "int": ctypes.c_int,
    "double": ctypes.c_double,
    "size_t": ctypes.c_size_t,
    "int64_t": ctypes.c_int64,
    "uint64_t": ctypes.c_uint64,
    "const char *": ctypes.c_char_p,
}
_ERRORS: dict[int, type[errors.Error]] = {
    Status.ARGUMENT: errors.InputError,
    Status.OPTION: errors.InputError,
    Status.UNSUPPORTED: errors.InputError,
    Status.LIMIT: errors.InputError,
    Status.IO: errors.FileError,
    Status.REPEATED_ID: errors.RepeatedIdError,
    Status.UNKNOWN_ID: errors.UnknownIdError,
    Status.EXPIRED_ID: errors.ExpiredIdError,
}


def _ctype(name: str) -> Any:
    if name.endswith(("*", "_fn")):
        return _SCALARS.get(name, ctypes.c_void_p)
    # The library's structs are opaque, so a type of its own that is no pointer is an enum.
    return ctypes.c_int if name.startswith("cb_") else _SCALARS[name]


def _raise_on_failure(status: int, _function: Any, _arguments: Any) -> None:
    if status:
        raise _ERRORS.get(status, errors.Error)(
            lib.cb_last_error().decode(errors="replace"), status
        )


def _load() -> Any:
    here = Path(__file__).parent
    library = ctypes.CDLL(str(here / "libcbandit.abi3.so"))
    functions = {}
    for line in (here / "signatures.txt").read_text().splitlines():
        if line.startswith("#"):
            continue
        name, signature = line.split(": ")
        parameters, result = signature.split(" -> ")
        function = functions[name] = library[name]
        function.argtypes = [_ctype(each) for each in parameters.split(", ") if each != "void"]
        function.restype = _ctype(result)
        if result == "cb_status":
            function.errcheck = _raise_on_failure  # type: ignore[assignment]
    return SimpleNamespace(**functions)


lib = _load()


class Handle:
    """Owns a pointer. It is passed to calls as itself, so that it outlives each of them."""

    __slots__ = ("_as_parameter_", "_destroy")

    def __init__(self, destroy: Callable[[ctypes.c_void_p], None]) -> None:
        self._as_parameter_ = ctypes.c_void_p()
        self._destroy = destroy

    @property
    def out(self) -> Any:
        """The argument through which a call creates the handle."""
        return ctypes.byref(self._as_parameter_)

    def close(self) -> None:
        pointer, self._as_parameter_ = self._as_parameter_, type(self._as_parameter_)()
        self._destroy(pointer)

    def __del__(self) -> None:
        self._destroy(self._as_parameter_)

    def __reduce__(self) -> NoReturn:
        raise TypeError("this object holds a handle of libcbandit, and cannot be copied or pickled")


def create(destroy: Any, function: Any, *arguments: Any) -> Handle:
    handle = Handle(destroy)
    function(*arguments, handle.out)
    return handle


def pointers_to(handles: Sequence[Handle]) -> Any:
    """A C array of the handles, which the caller keeps alive."""
    return (ctypes.c_void_p * len(handles))(*[handle._as_parameter_ for handle in handles])


def saved_bytes(save: Any, handle: Handle) -> bytes:
    size = ctypes.c_size_t()
    save(handle, None, 0, ctypes.byref(size))
    buffer = ctypes.create_string_buffer(size.value)
    save(handle, buffer, size.value, ctypes.byref(size))
    return buffer.raw


def copy_array(address: int | None, count: int, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """A copy of the values at a borrowed pointer."""
    values = np.empty(count if address else 0, dtype)
    ctypes.memmove(values.ctypes.data, address or 0, values.nbytes)
    return values


def listed_names(name_at: Callable[[int], Any]) -> list[str]:
    """The names that a call gives for 0, 1, 2 and so on, until NULL."""
    names: list[str] = []
    while (name := name_at(len(names))) is not None:
        names.append(name.decode())
    return names
