"""A service's journal as a pandas frame."""

import ctypes
import importlib
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._columns import as_column, factorize
from ._constants import Column, FieldKind, ProbabilityKind
from ._fields import Field, hash_text
from ._library import Handle, copy_array, create, lib
from ._model import Model
from ._note import numbered_names
from ._rounds import PLAIN_ROLES
from ._tables import TableField, hash_strings, read_fields
from ._values import Floats, PathLike, c_path
from .policy import label_array


def _typed(texts: list[str]) -> list[Any]:
    """Categories that were booleans or whole numbers in training come back as such."""
    if set(texts) <= {"true", "false"}:
        return [text == "true" for text in texts]
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) for text in texts):
        return [int(text) for text in texts]
    return texts


def _cells(items: Iterable[Any]) -> Any:
    return np.fromiter(items, object)


def _row_cells(values: Floats) -> Any:
    return _cells(None if np.isnan(row).all() else row for row in values)


class _Reader:
    def __init__(
        self, folder: PathLike, values: Mapping[str, Iterable[Any]], salvage: bool
    ) -> None:
        self._pandas = importlib.import_module("pandas")
        self._values = values
        policy, self._log = Handle(lib.cb_policy_destroy), Handle(lib.cb_log_destroy)
        arguments, lost = (c_path(folder), policy.out, self._log.out), ctypes.c_size_t()
        if salvage:
            lib.cb_service_salvage_journal(*arguments, ctypes.byref(lost))
        else:
            lib.cb_service_read_journal(*arguments)
        if lost:
            warnings.warn(f"{lost.value} damaged rounds were left out", stacklevel=3)
        self._model = Model(policy)
        self._rows = lib.cb_log_size(self._log)
        self._table = create(
            lib.cb_table_destroy, lib.cb_table_of_log, self._model.space, self._log
        )

    def _column(self, column: Column) -> Floats | None:
        width = ctypes.c_size_t()
        address = lib.cb_table_column(self._table, column, ctypes.byref(width))
        if not address:
            return None
        return copy_array(address, self._rows * width.value).reshape(self._rows, width.value)

    def _events(self) -> dict[str, Any]:
        name, time = ctypes.c_char_p(), ctypes.c_double()
        outputs = ctypes.byref(name), ctypes.byref(time)
        ids, times = [], np.empty(self._rows)
        for row in range(self._rows):
            lib.cb_log_event(self._log, row, *outputs)
            ids.append(name.value and name.value.decode(errors="surrogateescape"))
            times[row] = time.value
        return {"_id": _cells(ids), "_time": times}

    def _name_hashes(self, read: TableField, of_candidates: bool, hashes: list[int]) -> list[Any]:
        field = self._model.note.fields.get((read.name, of_candidates))
        given: list[Any] = []
        if read.name in self._values:
            what = f'values["{read.name}"]'
            _, given = factorize(what, as_column(what, self._values[read.name]))
        if field is None:
            field = Field(read.name, read.kind, as_written=any(isinstance(v, str) for v in given))
        texts = ["true", "false", *(field.values or ()), *map(field.spell, given)]
        names = {row[0]: text for text, row in zip(texts, hash_strings(field, texts))}
        found = [names.get(value, hash_text(value)) for value in hashes]
        return found if field.as_written else _typed(found)

    def _field(self, read: TableField, of_candidates: bool) -> Any:
        if read.kind is FieldKind.NUMBER:
            return read.numbers[:, 0]
        if read.kind is FieldKind.VECTOR:
            return _row_cells(read.numbers)
        if read.kind is FieldKind.TEXT:
            return _cells(" ".join(map(hash_text, row)) or None for row in read.row_hashes())
        distinct, codes = np.unique(read.hashes, return_inverse=True)
        names = self._name_hashes(read, of_candidates, distinct.tolist())
        counts = np.diff(read.starts)
        if counts.max() > 1:
            rows = np.split(codes, read.starts[1:-1])
            return _cells([names[code] for code in row] or None for row in rows)
        by_row = np.full(len(counts), -1)
        by_row[counts == 1] = codes
        return self._pandas.Categorical.from_codes(by_row, names)

    def _contexts(self) -> dict[str, Any]:
        model, names = self._model, self._model.context_names()
        if model.context_dim is None:
            fields = sorted(read_fields(self._table, self._rows), key=lambda field: field.name)
            absent = {name: np.full(self._rows, np.nan) for name in names}
            return absent | {read.name: self._field(read, False) for read in fields}
        contexts = self._column(Column.CONTEXT)
        if contexts is None:
            contexts = np.empty((self._rows, model.context_dim))
        noted = [model.note.fields[name, False] for name in names]
        if any(field.indicators is not None or field.marks_missing for field in noted):
            return {"_context": _cells(contexts)}
        return dict(zip(names or numbered_names(model.context_dim), contexts.T))

    def _actions(self, arms: Floats | None, coordinates: Floats | None) -> Any:
        model = self._model
        if arms is None:
            if coordinates is None:
                return None
            if model.knobs:
                return _cells(model.knobs.setting(row) or None for row in coordinates)
            is_number = model.is_continuous and model.action_dim == 1
            return coordinates[:, 0] if is_number else _row_cells(coordinates)
        is_known = ~np.isnan(arms[:, 0])
        known = arms[is_known, 0].astype(np.intp)
        actions = label_array(model.labels)[known] if model.labels else known
        if is_known.all():
            return actions
        cells = np.full(self._rows, None)
        cells[is_known] = actions
        return cells

    def _played(self) -> Any:
        """Where a host offered candidates in place of fixed points, a round's arm has no label."""
        is_unlabelled = self._model.labels and lib.cb_table_offers(self._table, None, None, None)
        arms = None if is_unlabelled or self._model.is_continuous else self._column(Column.ARM)
        return self._actions(arms, self._column(Column.ACTION))

    def _candidates(self, table: int, count: int) -> Any:
        if not self._model.has_record_candidates:
            address = lib.cb_table_column(table, Column.ACTION, None)
            return copy_array(address, count * self._model.action_dim).reshape(count, -1)
        candidates: list[dict[str, Any]] = [{} for _ in range(count)]
        for read in read_fields(table, count):
            column = self._pandas.Series(self._field(read, True)).dropna()
            for row, value in column.items():
                candidates[row][read.name] = value
        return _cells(candidates)

    def _offers(self) -> Any:
        if (ranges := self._column(Column.RANGE)) is not None:
            if self._model.knobs:
                return _cells(self._model.knobs.offer(row) or None for row in ranges)
            shape = (2,) if self._model.action_dim == 1 else (2, -1)
            return _cells(None if np.isnan(row).all() else row.reshape(shape) for row in ranges)
        outputs = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_size_t()
        table = lib.cb_table_offers(self._table, *map(ctypes.byref, outputs))
        if not outputs[0]:
            return None
        starts = copy_array(outputs[0].value, self._rows + 1, np.intp)
        offered = copy_array(outputs[1].value, int(starts[-1]), np.intp)
        if table:
            items = self._candidates(table, outputs[2].value)
            items = items[:, 0] if self._model.is_continuous else items
        else:
            items = label_array(self._model.labels)
        return _cells(items[row].tolist() or None for row in np.split(offered, starts[1:-1]))

    def _outcomes(self) -> dict[str, Any]:
        """By role. Those that no round has are None."""
        roles = {"action": self._played()}
        for column in (Column.REWARD, Column.PROBABILITY, Column.WEIGHT, Column.POSITION):
            values = self._column(column)
            roles[column.name.lower()] = None if values is None else values[:, 0]
        if roles["weight"] is not None:
            roles["weight"] = np.nan_to_num(roles["weight"], nan=1)
        if roles["position"] is not None:
            roles["position"] = np.nan_to_num(roles["position"]).astype(int)
        if (kinds := self._column(Column.PROBABILITY_KIND)) is not None:
            names = [kind.name.lower() for kind in ProbabilityKind]
            codes = np.nan_to_num(kinds[:, 0]).astype(int) - min(ProbabilityKind)
            roles["probability_kind"] = self._pandas.Categorical.from_codes(codes, names)
        if (payoffs := self._column(Column.PAYOFF)) is not None:
            roles["payoff"] = _cells(payoffs)
        has_ladders = self._model.is_continuous and self._column(Column.ARM) is not None
        offers = roles["ladder" if has_ladders else "offer"] = self._offers()
        arms, actions = self._column(Column.BASELINE_ARM), self._column(Column.BASELINE_ACTION)
        if has_ladders and arms is not None:
            actions = np.full_like(arms, np.nan) if actions is None else actions
            for row in np.flatnonzero(~np.isnan(arms)):
                actions[row] = offers[row][int(arms[row, 0])]
            arms = None
        roles["baseline"] = self._actions(arms, actions)
        if (holdouts := self._column(Column.HOLDOUT)) is not None:
            roles["holdout"], roles["held_out"] = holdouts[:, 0], holdouts[:, 1] == 1
        return roles | self._named_outcomes()

    def _named_outcomes(self) -> dict[str, Any]:
        known, address, width = ctypes.c_int(), ctypes.c_void_p(), ctypes.c_size_t()
        outputs = [ctypes.byref(each) for each in (known, address, width)]
        columns: dict[str, Any] = {}
        while (name := lib.cb_table_outcome(self._table, len(columns), *outputs)) is not None:
            values = copy_array(address.value, self._rows * width.value).reshape(self._rows, -1)
            text = name.decode(errors="replace")
            if known:
                rows = (row[~np.isnan(row)].tolist() or None for row in values)
                columns[f"known_{text or 'reward'}"] = _cells(rows)
            else:
                columns[f"outcome_{text}"] = values[:, 0]
        return columns

    def frame(self) -> Any:
        columns = self._events() | self._contexts()
        for role, values in self._outcomes().items():
            is_plain = role in PLAIN_ROLES
            if values is not None or is_plain:
                name = role if is_plain and role not in columns else f"_{role}"
                columns[name] = np.full(self._rows, np.nan) if values is None else values
        return self._pandas.DataFrame(columns)


def read_journal(
    folder: PathLike, values: Mapping[str, Iterable[Any]] | None = None, *, salvage: bool = False
) -> Any:
    """The finished rounds of a journal, even one in use, as a frame for `fit` and `evaluate`.

    It has the context's fields, "action", "reward" and "probability". The names of its other
    columns begin with an underscore, as "_id" and "_time" do.

    A journal keeps categories and words as hashes. A category is named again if the policy met it
    in training, or if `values` lists it under its field. The rest read as "#" and 16 digits, which
    a policy takes for the original.

    A damaged round is an error. With salvage=True it is left out, with a warning.
    """
    return _Reader(folder, {} if values is None else values, salvage).frame()
