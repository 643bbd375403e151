"""The tests run on the backend that TRINE_BACKEND names."""

import os

import pytest

# SciPy and scikit-learn read this when they are imported.
os.environ["SCIPY_ARRAY_API"] = "1"

import trine as tr

SKIPPED = 77  # as Meson reads it


def pytest_sessionstart():
    # TRINE_TEST_OPTIONAL names the backend that this run needs and that a machine may lack.
    name = os.environ.get("TRINE_TEST_OPTIONAL")
    if not name:
        return
    try:
        tr.Device(name)
    except tr.BackendError as reason:
        required = name in os.environ.get("TRINE_TEST_REQUIRE", "").split()
        pytest.exit(str(reason), returncode=1 if required else SKIPPED)
