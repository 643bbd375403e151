"""Loads the programs in examples/kernels, and runs those that are there in both languages."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

import trine as tr

DIRECTORY = Path(__file__).resolve().parents[2] / "examples/kernels"


def example(name, folder="kernels"):
    specification = importlib.util.spec_from_file_location(name, DIRECTORY.parent / folder / f"{name}.py")
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def program_runner(folder):
    """A fixture that runs a program of this folder of examples/, in Python and then in C++."""
    sources, built = DIRECTORY.parent / folder, Path(tr.__file__).parents[2] / "examples" / folder

    @pytest.fixture(params=["python", "c++"])
    def run(request):
        def run(name, *arguments, status=0):
            program = (
                [sys.executable, sources / f"{name}.py"] if request.param == "python" else [built / name]
            )
            done = subprocess.run(
                [*program, *map(str, arguments)], capture_output=True, text=True, check=False
            )
            assert done.returncode == status, done.stderr
            return done

        return run

    return run
