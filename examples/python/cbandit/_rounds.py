"""The caller's data as a table of rounds: which columns are the context, and which have a role."""

import ctypes
import importlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from ._columns import Data, dense_block, factorize, first_value, flatten, numbers
from ._constants import Column, FieldKind, ProbabilityKind, SpaceKind
from ._fields import ROW_FIELD, Field
from ._knobs import dict_of
from ._library import Handle, create, lib
from ._model import Model
from ._tables import add_field
from ._values import (
    DICT,
    LIST,
    MISSING,
    NUMBER,
    Floats,
    c_string,
    floats,
    items_of,
    matrix,
    member,
    shown,
    sort_of,
)
from .errors import InputError

# A role that the caller does not name is looked for in the column "_role", as a journal has it.
# Only these are also found by their plain names: a "weight" may well be a patient's.
PLAIN_ROLES = ("action", "reward", "probability")
CHOICE_ROLES = ("context", "offer", "candidates", "payoff", "ladder", "known")
ROUND_ROLES = (
    *CHOICE_ROLES,
    *PLAIN_ROLES,
    *("probability_kind", "weight", "position", "baseline", "holdout", "held_out", "outcomes"),
)

# Rows in one call. Between calls Python can move a progress bar, and hear Ctrl-C.
CHUNK_ROWS = 32768


class Rounds:
    """`table` has the rows' contexts and offers, and `add_outcomes` gives it the rest."""

    def __init__(
        self, model: Model, data: Any, roles: Mapping[str, Any], allowed: tuple[str, ...]
    ) -> None:
        for role in roles.keys() - allowed:
            raise InputError(f'"{role}" is no argument here; the roles are {", ".join(allowed)}')
        self._model, self._data = model, Data(data)
        self._roles = {role: given for role, given in roles.items() if given is not None}
        self.count = self._data.rows
        self.met: list[Field] = []
        with model.lock:
            arguments = model.space, self.count
            self.table = create(lib.cb_table_destroy, lib.cb_table_create, *arguments)
            self.labels = list(model.labels)
        self.widest_offer = len(self.labels)
        if self.count:
            self._add_contexts()
            self._add_offers()
            self._add_payoffs()
            self._add_ladders()
            self._add_known()

    def _source(self, role: str) -> Any:
        """What the caller gave for a role, or else the name of its column, or None."""
        names = [f"_{role}", role] if role in PLAIN_ROLES else [f"_{role}"]
        return self._roles.get(role, next((n for n in names if n in self._data.columns), None))

    def _column(self, role: str, source: Any) -> tuple[str, Any]:
        if isinstance(source, str):
            return f'column "{source}"', self._data.column(source)
        if sort_of(source) is NUMBER:
            return role, np.full(self.count, source)
        return role, self._data.checked(role, source)

    def _numbers(self, role: str, source: Any, width: int = 1) -> Floats:
        if self._names_columns(role, source):
            parts = [numbers(*self._column(role, name)) for name in source]
            return matrix(role, np.hstack(parts), width)
        return numbers(*self._column(role, source), width)

    def _names_columns(self, role: str, source: Any) -> bool:
        """Among arms, a list of strings is one of labels."""
        return (
            isinstance(source, (list, tuple))
            and role in ("action", "baseline")
            and not self.labels
            and len(source) > 0
            and all(isinstance(name, str) for name in source)
        )

    def set_column(self, column: Column, values: Floats) -> None:
        values = matrix(column.name.lower(), values)
        if len(values) != self.count:
            raise InputError(f"{len(values)} rows were given for {self.count} rounds")
        lib.cb_table_set_column(self.table, column, values.ctypes, values.shape[1])

    def _context_names(self) -> list[str]:
        if "context" in self._roles:
            return [str(name) for name in items_of("context", self._roles["context"])]
        noted = self._model.context_names()
        learned = [
            name for name, of_candidates, _ in self._model.learned_fields() if not of_candidates
        ]
        if noted or learned:
            names = list(dict.fromkeys(noted + [n for n in learned if n in self._data.columns]))
            return names or learned
        taken = set(PLAIN_ROLES) - {
            role for role in PLAIN_ROLES if f"_{role}" in self._data.columns
        }
        for role, source in self._roles.items():
            is_pair = role == "payoff" and isinstance(source, tuple)
            parts = source if is_pair or self._names_columns(role, source) else [source]
            parts = source.values() if isinstance(source, Mapping) else parts
            taken |= {part for part in parts if isinstance(part, str)}
        taken |= {*self._model.knobs.names, *self._model.limits()}
        return [n for n in self._data.columns if n not in taken and not n.startswith("_")]

    def _add_contexts(self) -> None:
        model, data = self._model, self._data
        if model.context_dim is not None:
            contexts = matrix("the context", self._dense_contexts(), model.context_dim)
            if np.isnan(contexts).any():
                row, column = np.argwhere(np.isnan(contexts))[0]
                raise InputError(
                    f"the context is missing in row {row}, column {column}; only a policy with no "
                    "context_dim takes missing values"
                )
            if model.context_dim:
                self.set_column(Column.CONTEXT, contexts)
        elif data.matrix is None:
            for name in self._context_names():
                self.met += add_field(model, self.table, name, data.column(name), False)
        else:
            model.check_takes_rows()
            self.met += add_field(model, self.table, ROW_FIELD, data.matrix, False)

    def _dense_contexts(self) -> Floats:
        model, data = self._model, self._data
        if data.matrix is not None:
            return data.matrix
        if "_context" in data.columns:
            return numbers('column "_context"', data.column("_context"), model.context_dim or 0)
        names, noted = self._context_names(), model.context_names()
        if noted and sorted(names) != sorted(noted):
            raise InputError(f"context is {shown(names)}, but the policy takes {shown(noted)}")
        if not noted and len(names) != model.context_dim:
            raise InputError(
                f"context_dim is {model.context_dim}, but the context is {shown(names)}"
            )
        fields = [model.note.fields[name, False] for name in noted]
        self.met = [] if noted else [Field(name, FieldKind.NUMBER) for name in names]
        blocks = [dense_block(field, data.column(field.name)) for field in fields or self.met]
        return np.hstack([np.empty((self.count, 0)), *blocks])

    def _arms(self, what: str, column: Any) -> Floats:
        codes, labels = factorize(what, column)
        arms = [self._model.arm_of(f"a value of {what}", label) for label in labels]
        return np.array([*arms, np.nan])[codes]

    def _add_offers(self) -> None:
        model, source, shared = self._model, self._source("offer"), self._roles.get("candidates")
        if shared is not None:
            if model.labels or model.has_no_list or "offer" in self._roles:
                raise InputError(
                    "candidates need a space of Candidates, and take the offer's place"
                )
            self.widest_offer = self._add_candidates(None, shared)
        elif source is None:
            return
        elif model.has_no_list:
            self._add_ranges(*self._column("offer", source))
        else:
            what, column = self._column("offer", source)
            starts, items = flatten(what, column)
            cells = np.asarray(column)
            for row in np.flatnonzero(np.diff(starts) == 0):
                if not model.labels or sort_of(cells[row]) is not MISSING:
                    raise InputError(f"row {row} of {what} offers nothing")
            if model.labels:
                arms = self._arms(what, items)
                if np.isnan(arms).any():
                    raise InputError(f"{what} offers an arm that is missing")
                offered = arms.astype(np.intp)
                lib.cb_table_set_offers(self.table, starts.ctypes, offered.ctypes, 0, None)
            else:
                self._add_candidates(starts, items.tolist())
                self.widest_offer = int(np.diff(starts).max())

    def _add_ranges(self, what: str, column: Any) -> None:
        width = 2 * self._model.action_dim
        read = self._model.knobs.corners if self._model.knobs else floats
        flat = [c if sort_of(c) is MISSING else read(what, c).reshape(-1) for c in column]
        self.set_column(Column.RANGE, numbers(what, self._data.checked(what, flat), width))

    def _add_candidates(self, starts: Any, candidates: Any) -> int:
        model, table = self._model, ctypes.c_void_p()
        if model.has_record_candidates:
            if isinstance(candidates, list) and any(sort_of(c) is not DICT for c in candidates):
                raise InputError("each candidate must be a dict")
            data = Data(candidates)
        else:
            data = Data(matrix("the candidates", candidates, model.action_dim))
        if data.rows == 0 or model.has_record_candidates != (data.matrix is None):
            raise InputError(
                f"the candidates are {shown(candidates)}, which the policy cannot take"
            )
        offsets = None if starts is None else starts.ctypes
        rows = np.arange(data.rows, dtype=np.intp)
        lib.cb_table_set_offers(self.table, offsets, rows.ctypes, data.rows, ctypes.byref(table))
        if data.matrix is not None:
            lib.cb_table_set_column(table, Column.ACTION, data.matrix.ctypes, model.action_dim)
        for name, column in data.columns.items():
            self.met += add_field(model, table, name, column, True)
        return data.rows

    def _add_payoffs(self) -> None:
        source = self._source("payoff")
        if isinstance(source, tuple):
            parts = [self._numbers("payoff", part) for part in source]
            if len(parts) != 2:
                raise InputError(f"payoff has {len(parts)} parts; it must be (offset, slope)")
            self.set_column(Column.PAYOFF, np.hstack(parts))
        elif source is not None:
            self.set_column(Column.PAYOFF, self._numbers("payoff", source, 2))

    def _add_ladders(self) -> None:
        if (source := self._source("ladder")) is None:
            return
        if self._model.kind is not SpaceKind.PRICE or self._source("offer") is not None:
            raise InputError("a ladder is for a price, and takes the offer's place")
        what, column = self._column("ladder", source)
        starts, prices = flatten(what, column)
        for row in np.flatnonzero(np.diff(starts) == 0):
            raise InputError(f"row {row} of {what} offers nothing")
        self._add_candidates(starts, prices.tolist())

    def _named_sources(self, role: str, prefix: str, plain: Iterable[str]) -> dict[Any, Any]:
        """By outcome: what the caller gave, or else the column that is named for it."""
        if role in self._roles:
            return dict(dict_of(role, self._roles[role]))
        columns, names = self._data.columns, ["reward", *self._model.limits()]
        found = {name: name for name in plain if name in columns}
        return found | {name: prefix + name for name in names if prefix + name in columns}

    def _add_known(self) -> None:
        for name, source in self._named_sources("known", "_known_", ()).items():
            what, column = self._column(f"known[{shown(name)}]", source)
            rows: list[Any] = [
                () if sort_of(cell) is MISSING else self._model.known_row(what, cell)
                for cell in column
            ]
            values = np.full((self.count, max(1, *map(len, rows))), np.nan)
            for row, given in enumerate(rows):
                values[row, : len(given)] = given
            outcome = self._model.known_name(name)
            lib.cb_table_set_outcome(self.table, outcome, 1, values.ctypes, values.shape[1])

    def _settings(self, role: str, source: Any) -> Floats:
        """From a column of dicts, or from a column for each knob."""
        knobs = self._model.knobs
        if not self._names_columns(role, source):
            return knobs.cell_codes(*self._column(role, source))
        if len(source) != len(knobs):
            raise InputError(f"{role} must name a column for each of {shown(knobs.names)}")
        parts = []
        for knob, name in zip(knobs, source):
            codes, values = factorize(*self._column(role, name))
            parts.append(np.array([*map(knob.code, values), np.nan])[codes])
        return np.column_stack(parts)

    def _add_actions(self, role: str, source: Any, as_arms: Column, as_coordinates: Column) -> None:
        if self._model.knobs:
            self.set_column(as_coordinates, self._settings(role, source))
            return
        is_placed = self.widest_offer > 0 and not self._names_columns(role, source)
        if is_placed and self._model.action_dim:
            is_placed = sort_of(first_value(self._column(role, source)[1])) is not LIST
        if is_placed:
            self.set_column(as_arms, self._arms(*self._column(role, source)))
        elif self._model.has_record_candidates:
            raise InputError("this policy chooses among candidates; give an offer, or candidates")
        else:
            self.set_column(as_coordinates, self._numbers(role, source, self._model.action_dim))

    def check_has_columns(self, declared: Iterable[str]) -> None:
        """A misspelt name would leave its column to be read as a quantity."""
        for name in declared:
            if name not in self._data.columns and all(name != field.name for field in self.met):
                raise InputError(f'"{name}" is in categories or text, but is no column of the data')

    def _required(self, role: str) -> Any:
        source = self._source(role)
        if source is None:
            raise InputError(f'the data has no column "{role}"; name one, or pass the values')
        return source

    def add_outcomes(self) -> None:
        if not self.count:
            return
        action = self._source("action")
        if action is None:
            action = self._model.knobs.names or self._required("action")
        self._add_actions("action", action, Column.ARM, Column.ACTION)
        for name, source in self._named_sources(
            "outcomes", "_outcome_", self._model.limits()
        ).items():
            values = matrix("outcomes", self._numbers(f"outcome {shown(name)}", source))
            lib.cb_table_set_outcome(self.table, c_string("an outcome", name), 0, values.ctypes, 1)
        self.set_column(Column.REWARD, self._numbers("reward", self._required("reward")))
        for column in (Column.PROBABILITY, Column.WEIGHT, Column.POSITION):
            role = column.name.lower()
            if (source := self._source(role)) is not None:
                self.set_column(column, self._numbers(role, source))
        if (source := self._source("baseline")) is not None:
            self._add_actions("baseline", source, Column.BASELINE_ARM, Column.BASELINE_ACTION)
        if (source := self._source("probability_kind")) is not None:
            is_word = isinstance(source, str) and source not in self._data.columns
            what, words = self._column(
                "probability_kind", [source] * self.count if is_word else source
            )
            codes, names = factorize(what, words)
            kinds = [member(what, ProbabilityKind, name) for name in names]
            self.set_column(Column.PROBABILITY_KIND, np.array([*kinds, np.nan])[codes])
        if (source := self._source("holdout")) is not None:
            shares = self._numbers("holdout", source)
            held_out = self._numbers("held_out", self._required("held_out"))
            self.set_column(
                Column.HOLDOUT, np.where(np.isnan(shares), np.nan, np.hstack([shares, held_out]))
            )

    def chunks(self, progress: bool, title: str) -> Iterator[tuple[int, int]]:
        """The first row and the count of each call."""
        firsts: Any = range(0, self.count, CHUNK_ROWS)
        if progress:
            firsts = importlib.import_module("tqdm.auto").tqdm(firsts, title, unit="chunk")
        for first in firsts:
            yield first, min(CHUNK_ROWS, self.count - first)

    def new_log(self) -> Handle:
        with self._model.lock:
            return create(lib.cb_log_destroy, lib.cb_log_create, self._model.space)
