"""Contextual bandits: train, judge and serve libcbandit's policies from Python.

All the learning is done by the C library that this package carries. docs/python.md is the manual.
"""

from ._library import lib as _lib
from .decision import Catalogue, Decision
from .errors import (
    Error,
    ExpiredIdError,
    FileError,
    InputError,
    RepeatedIdError,
    UnknownIdError,
)
from .evaluation import Always, Comparison, Estimate, Evaluation, compare, evaluate, lift
from .journal import read_journal
from .policy import Limit, Policy, Scores
from .service import Service
from .spaces import Arms, Box, Candidates, Grid, Knobs, Points, Price, Space

__version__: str = _lib.cb_version().decode()

__all__ = [
    "Always",
    "Arms",
    "Box",
    "Candidates",
    "Catalogue",
    "Comparison",
    "Decision",
    "Error",
    "Estimate",
    "Evaluation",
    "ExpiredIdError",
    "FileError",
    "Grid",
    "InputError",
    "Knobs",
    "Limit",
    "Points",
    "Policy",
    "Price",
    "RepeatedIdError",
    "Scores",
    "Service",
    "Space",
    "UnknownIdError",
    "compare",
    "evaluate",
    "lift",
    "read_journal",
]
