"""Loads the programs in examples/kernels."""

import importlib.util
from pathlib import Path

DIRECTORY = Path(__file__).resolve().parents[2] / "examples/kernels"


def example(name):
    specification = importlib.util.spec_from_file_location(name, DIRECTORY / f"{name}.py")
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module
