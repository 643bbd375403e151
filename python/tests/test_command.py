"""`python -m trine`, what devices say of their libraries, and what the wheel needs of the binding."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import trine as tr

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(tr.__file__).parents[2]
PACKAGE = [sys.executable, "-m", "trine"]

pytestmark = pytest.mark.skipif(os.environ.get("TRINE_BACKEND") != "openmp", reason="one run is enough")


def run(*command, **variables):
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=300)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize(
    ("words", "status"),
    [("info", 0), ("version", 0), ("check -h", 0), ("check absent", 1), ("", 2), ("a b c", 2)],
)
def test_the_package_and_the_program_agree(words, status):
    outcome = run(*PACKAGE, *words.split())
    assert outcome[0] == status
    assert outcome == run(BUILD / "tools/trine", *words.split())


def test_check_validates_though_the_package_is_imported_first():
    variables = {"TRINE_PLUGIN_PATH": str(BUILD / "tests"), "TRINE_TEST_FAULT": "element"}
    status, output, _ = run(*PACKAGE, "check", "wrong", **variables)
    assert status == 1
    assert "FAILED: TRINE_VALIDATE: " in output


def test_a_device_names_its_blas_and_its_compiler():
    found = tr.Device("openmp").dependencies()
    assert list(found) == ["compiler", "BLAS"]
    assert found["compiler"] == shutil.which("cc")
    named = re.fullmatch(r"OpenBLAS \d[\d.]+\S* with \w+ kernels.*, (/.*)", found["BLAS"])
    assert named[1] in Path("/proc/self/maps").read_text()


@pytest.mark.parametrize(
    ("variables", "line"),
    [
        (
            {"PATH": "/nowhere"},
            "compiler  none, so kernels are interpreted: none of cc, gcc and clang is on the PATH",
        ),
        ({"TRINE_JIT": "never"}, "compiler  none, so kernels are interpreted: TRINE_JIT is never"),
        ({"TRINE_BLAS": "eigen"}, "BLAS      none, so factorisations use built-in code: TRINE_BLAS is eigen"),
        ({"TRINE_BLAS": "mkl"}, "BLAS      TRINE_BLAS: 'mkl' is not auto or eigen"),
    ],
)
def test_info_says_why_a_device_goes_without(variables, line):
    status, output, _ = run(BUILD / "tools/trine", "info", **variables)
    assert status == 0
    assert line in map(str.strip, output.splitlines())


def test_a_backend_need_not_list_dependencies():
    assert tr.Device("serial").dependencies() == {}


@pytest.mark.skipif(sys.version_info < (3, 12), reason="the wheel begins at 3.12")
def test_only_the_accessors_go_beyond_the_stable_abi():
    """Building the wheel takes minutes, and this finds most of what would stop it."""
    command = ["c++", "-E", "-dD", "-DPy_LIMITED_API=0x030c0000", "-I", sysconfig.get_path("include")]
    status, declared, _ = run(
        *command, "-include", "Python.h", "-include", "structmember.h", "-x", "c++", os.devnull
    )
    assert status == 0
    names = re.compile(r"\b_?Py[A-Z_]\w+\b(?!#)|->tp_\w+")
    sources = [file for file in (ROOT / "python/src").iterdir() if file.name != "accessors.hpp"]
    used = {name for file in sources for name in names.findall(file.read_text())}
    assert "PyTuple_New" in used
    assert used - set(names.findall(declared)) == set()
