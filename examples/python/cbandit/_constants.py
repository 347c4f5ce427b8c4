"""The headers' enums and limits, by their names without CB_. A test compares each with its own."""

import ctypes
from enum import IntEnum

SIZE_MAX = RECORD = ctypes.c_size_t(-1).value
MAX_DIM = 100_000
MAX_ARMS = 1_000_000


class Status(IntEnum):
    ARGUMENT = 1
    OPTION = 2
    UNSUPPORTED = 4
    LIMIT = 5
    IO = 7
    REPEATED_ID = 10
    UNKNOWN_ID = 11
    EXPIRED_ID = 12


class SpaceKind(IntEnum):
    ARMS = 1
    POINTS = 2
    BOX = 3
    PRICE = 4
    KNOBS = 5


class KnobKind(IntEnum):
    CHOICE = 1
    LEVELS = 2
    INTEGER = 3
    REAL = 4


class FieldKind(IntEnum):
    NUMBER = 0
    VECTOR = 1
    CATEGORY = 2
    TEXT = 3


class ProbabilityKind(IntEnum):
    EXACT = 1
    ESTIMATED = 2
    DENSITY = 3
    MARGINAL = 4


class OptionType(IntEnum):
    REAL = 1
    INTEGER = 2
    WORD = 3


class Play(IntEnum):
    GREEDY = 0
    EXPLORING = 1
    LEARNING = 2


class Estimator(IntEnum):
    IPS = 0
    SNIPS = 1
    DOUBLY_ROBUST = 2


class Column(IntEnum):
    CONTEXT = 0
    ARM = 1
    ACTION = 2
    REWARD = 3
    PROBABILITY = 4
    PROBABILITY_KIND = 5
    WEIGHT = 6
    POSITION = 7
    PAYOFF = 8
    RANGE = 9
    BASELINE_ARM = 10
    BASELINE_ACTION = 11
    HOLDOUT = 12
