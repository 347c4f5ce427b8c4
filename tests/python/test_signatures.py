"""The package's copy of the headers is the headers."""

import ctypes
import re
from pathlib import Path

import cbandit
from cbandit import _constants
from cbandit._library import lib
from conftest import ROOT, output_of

LISTING = "examples/python/cbandit/signatures.txt"


def preprocessed(*flags):
    include = ROOT / "include"
    return output_of("cc", "-E", "-P", *flags, "-I", include, include / "cbandit.h")


def declared_functions():
    """By name, the types of the parameters and of the result."""
    text = " ".join(preprocessed().split())
    functions = {}
    for result, name, parameters in re.findall(
        r'"default"\)\)\) ([^;(]*?)(cb_\w+)\((.*?)\);', text
    ):
        types = [re.sub(r"(?<=[ *])\w+$", "", each) for each in parameters.split(", ")]
        functions[name] = [each.strip() for each in types], result.strip()
    assert len(functions) == text.count('"default"')
    return functions


def disagreements(functions, lines):
    wanted = {
        name: f"{name}: {', '.join(types)} -> {result}"
        for name, (types, result) in functions.items()
    }
    listed = {line.split(":")[0]: line for line in lines if not line.startswith("#")}
    return [
        *(f"remove the line of {name}" for name in listed if name not in wanted),
        *(
            f"{'mend' if name in listed else 'add'} this line: {line}"
            for name, line in wanted.items()
            if listed.get(name) != line
        ),
    ]


def test_each_function_of_the_headers_has_its_signature():
    lines = Path(cbandit.__file__).with_name("signatures.txt").read_text().splitlines()
    faults = disagreements(declared_functions(), lines)
    assert not faults, f"in {LISTING},\n" + "\n".join(faults)


def test_a_disagreement_is_reported_with_the_line_to_write():
    functions = {"cb_a": (["size_t"], "int"), "cb_b": (["void"], "double")}
    assert disagreements(functions, ["cb_a: int -> int", "cb_c: void -> void"]) == [
        "remove the line of cb_c",
        "mend this line: cb_a: size_t -> int",
        "add this line: cb_b: void -> double",
    ]


def test_each_ctype_has_the_size_and_the_class_of_its_c_type(tmp_path):
    pairs = set()
    for name, (types, result) in declared_functions().items():
        if function := getattr(lib, name, None):
            taken = [each for each in types if each != "void"]
            pairs |= {*zip(taken, function.argtypes, strict=True), (result, function.restype)}
    checks = ["#include <cbandit.h>"]
    for c_type, ctype in pairs - {("void", None)}:
        # The compiler's classes: integers and enums, pointers, and reals.
        kind = {"P": 5, "z": 5, "d": 8}.get(ctype._type_, 1)
        holds = f"sizeof({c_type}) == {ctypes.sizeof(ctype)}"
        holds += f" && __builtin_classify_type(({c_type})0) == {kind}"
        checks.append(f'_Static_assert({holds}, "{c_type} is no {ctype.__name__}");')
    assert len(checks) > 30
    (tmp_path / "types.c").write_text("\n".join(checks))
    output_of("cc", "-fsyntax-only", "-I", ROOT / "include", tmp_path / "types.c")


def test_each_constant_has_the_value_of_the_headers():
    values = dict(re.findall(r"CB_(\w+) = (\d+)", preprocessed()))
    values |= re.findall(r"#define CB_(MAX_\w+) (\S+)", preprocessed("-dM"))
    prefixes = {
        "Status": "ERROR",
        "SpaceKind": "SPACE",
        "KnobKind": "KNOB",
        "FieldKind": "FIELD",
        "ProbabilityKind": "PROBABILITY",
        "OptionType": "OPTION",
        "Play": "TARGET",
        "Estimator": "ESTIMATOR",
        "Column": "COLUMN",
    }
    own = {name: value for name, value in vars(_constants).items() if name.startswith("MAX_")}
    for enum, prefix in prefixes.items():
        own |= {f"{prefix}_{member.name}": member for member in getattr(_constants, enum)}
    assert own == {name: float(values[name]) for name in own}


def test_the_package_is_typed_and_has_the_projects_version():
    assert Path(cbandit.__file__).with_name("py.typed").exists()
    assert f"version: '{cbandit.__version__}'" in (ROOT / "meson.build").read_text()
