"""What a policy can play."""

import abc
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from ._constants import MAX_ARMS, MAX_DIM, RECORD
from ._knobs import KnobList, add_knob, dict_of
from ._library import Handle, create, lib
from ._values import (
    NUMBER,
    Floats,
    Label,
    c_string,
    items_of,
    matrix,
    number,
    sort_of,
    vector,
    whole,
)
from .errors import InputError


class Space(abc.ABC):
    """The base of the kinds of space."""

    @abc.abstractmethod
    def _create(self, context_dim: int) -> tuple[Handle, list[Label]]:
        """The library's space, and the labels of its arms if they have any."""


def _space(function: Any, *arguments: Any) -> Handle:
    return create(lib.cb_space_destroy, function, *arguments)


def _bounds(lower: ArrayLike, upper: ArrayLike) -> tuple[Floats, Floats]:
    low = vector("lower", lower)
    return low, vector("upper", upper, len(low))


@dataclass(frozen=True)
class Arms(Space):
    """Actions that tell nothing about each other: their labels, or how many there are."""

    labels: Iterable[Label] | int

    def _create(self, context_dim: int) -> tuple[Handle, list[Label]]:
        if sort_of(self.labels) is NUMBER:
            count, labels = whole("the number of arms", self.labels, 1, MAX_ARMS), []
        else:
            labels = items_of("the list of arms", self.labels)
            count = len(labels)
        return _space(lib.cb_space_create_arms, context_dim, count), labels


@dataclass(frozen=True)
class Points(Space):
    """Arms with coordinates, of which close ones earn alike: a matrix, or a dict by label."""

    coordinates: Mapping[Any, ArrayLike] | ArrayLike

    def _create(self, context_dim: int) -> tuple[Handle, list[Label]]:
        given = self.coordinates
        points = matrix("the points", list(given.values()) if isinstance(given, Mapping) else given)
        count, dim = points.shape
        whole("the number of points", count, 1, MAX_ARMS)
        space = _space(lib.cb_space_create_points, context_dim, dim, points.ctypes, count)
        return space, list(given) if isinstance(given, Mapping) else []


@dataclass(frozen=True)
class Grid(Space):
    """The points at the centres of a box's cells, with `intervals` cells along each side."""

    lower: ArrayLike
    upper: ArrayLike
    intervals: int

    def _create(self, context_dim: int) -> tuple[Handle, list[Label]]:
        low, high = _bounds(self.lower, self.upper)
        cells = whole("intervals", self.intervals, 1, MAX_ARMS)
        sides = (len(low), low.ctypes, high.ctypes)
        return _space(lib.cb_space_create_grid, context_dim, *sides, cells), []


@dataclass(frozen=True)
class Candidates(Space):
    """Actions that come with each round: dicts, or with `dim` rows of so many coordinates."""

    dim: int | None = None

    def _create(self, context_dim: int) -> tuple[Handle, list[Label]]:
        dim = RECORD if self.dim is None else whole("dim", self.dim, 1, MAX_DIM)
        return _space(lib.cb_space_create_points, context_dim, dim, None, 0), []


@dataclass(frozen=True)
class Box(Space):
    """Any action between bounds. Play begins near a `start`, in steps of about `scale`."""

    lower: ArrayLike
    upper: ArrayLike
    start: ArrayLike | None = None
    scale: ArrayLike | None = None

    def _create(self, context_dim: int) -> tuple[Handle, list[Label]]:
        low, high = _bounds(self.lower, self.upper)
        dim = len(low)
        space = _space(lib.cb_space_create_box, context_dim, dim, low.ctypes, high.ctypes)
        if self.start is not None:
            lib.cb_space_set_start(space, vector("start", self.start, dim).ctypes, dim)
        if self.scale is not None:
            lib.cb_space_set_scale(space, vector("scale", self.scale, dim).ctypes, dim)
        return space, []


@dataclass(frozen=True)
class Price(Space):
    """A price or a bid, which is won or lost. A lost round's reward is 0."""

    lower: float
    upper: float
    start: float | None = None

    def _create(self, context_dim: int) -> tuple[Handle, list[Label]]:
        bounds = number("lower", self.lower), number("upper", self.upper)
        space = _space(lib.cb_space_create_price, context_dim, *bounds)
        if self.start is not None:
            lib.cb_space_set_start(space, vector("start", self.start, 1).ctypes, 1)
        return space, []


@dataclass(frozen=True)
class Knobs(Space):
    """An action of several parts, each with a name. It is played as a dict.

    A list of strings is a choice, a list of numbers has levels, a range has integers, and a tuple
    holds the two bounds of a real. With when={"level": ("codec", "zip")}, the level applies only to
    that codec. Play begins near a `start`.
    """

    knobs: Mapping[str, Any]
    when: Mapping[str, tuple[str, str]] | None = None
    start: Mapping[str, Any] | None = None

    def _create(self, context_dim: int) -> tuple[Handle, list[Label]]:
        space = _space(lib.cb_space_create_knobs, context_dim)
        for name, values in dict_of("knobs", self.knobs).items():
            add_knob(space, name, values)
        for name, condition in dict_of("when", {} if self.when is None else self.when).items():
            texts = [name, *items_of(f'the condition of "{name}"', condition)]
            if len(texts) != 3:
                raise InputError(f'the condition of "{name}" must be a choice and its value')
            lib.cb_space_set_condition(space, *(c_string("a condition", text) for text in texts))
        if self.start is not None:
            start = KnobList(space).codes("start", self.start)
            lib.cb_space_set_start(space, start.ctypes, len(start))
        return space, []
