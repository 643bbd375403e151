"""Which GPU a process opens, and what it says if it cannot, in new processes under a stub driver."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import trine as tr

STUB = Path(tr.__file__).parents[2] / "tests/cuda/libcuda-stub.so"
pytestmark = pytest.mark.skipif(not STUB.exists(), reason="the CUDA backend is not built")


@pytest.fixture
def stubbed(tmp_path):
    """Runs a program, and gives what it printed and the GPUs on which it opened a context."""
    (tmp_path / "libcuda.so.1").symlink_to(STUB)
    calls = tmp_path / "calls"

    def run(program, **variables):
        calls.write_text("")
        environment = os.environ | {
            "LD_LIBRARY_PATH": ":".join(filter(None, [str(tmp_path), os.environ.get("LD_LIBRARY_PATH")])),
            "CUDA_VISIBLE_DEVICES": "0,1,2,3",
            "STUB_GPUS": "4",
            "STUB_CALLS": str(calls),
            "TMPDIR": str(tmp_path),
            "TRINE_BACKEND": "auto",
            "TRINE_JIT": "never",
        }
        command = [sys.executable, "-c", f"import trine as tr\n{program}"]
        done = subprocess.run(
            command, env=environment | variables, capture_output=True, text=True, check=False
        )
        opened = [int(line.split()[1]) for line in calls.read_text().splitlines() if "CtxRetain" in line]
        return (done.stdout + done.stderr).strip(), opened

    return run


def test_listing_devices_opens_none(stubbed):
    program = "print(*tr.__array_namespace_info__().devices()[:4], len(tr.backends()[0].devices))"
    assert stubbed(program) == ("cuda:0 cuda:1 cuda:2 cuda:3 4", [])


def test_a_dask_worker_opens_only_its_own_gpu(stubbed):
    program = """
import asyncio, types, trine.dask

async def third_worker():
    plugin = trine.dask.WorkerPlugin(threads=1)
    others = [trine.dask._claim_rank(plugin._cluster) for _ in range(2)]
    worker = types.SimpleNamespace()
    plugin.setup(worker)
    print(tr.asarray([1, 2]).device)
    plugin.teardown(worker)

asyncio.run(third_worker())
"""
    assert stubbed(program) == ("cuda:2", [2])


def test_passing_over_a_gpu_is_one_python_warning(stubbed):
    program = """
import warnings
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    print(int(tr.arange(4).sum()), tr.Device("auto").uses_host_memory)
for warning in caught:
    print(warning.category.__name__, warning.message)
"""
    result, warning = stubbed(program, STUB_FULL="1")[0].splitlines()
    assert result == "6 True"
    assert warning.startswith("RuntimeWarning trine: work runs on ")
    assert "not on cuda: the GPU has too little free memory to start" in warning


def test_that_warning_can_be_made_an_error(stubbed):
    output, _ = stubbed("tr.ones(1)\nprint('went on')", STUB_FULL="1", PYTHONWARNINGS="error::RuntimeWarning")
    assert output.splitlines()[-1].startswith("RuntimeWarning: trine: work runs on ")
    assert "went on" not in output


def test_a_forked_child_leaves_its_parents_queued_gpu_work_alone(stubbed):
    program = """
import os
queued = tr.asarray([0.0] * 5000, device="cuda")
queued[1:] = 1.0
if os.fork() == 0:
    own = tr.asarray([0.0] * 5000, device="openmp")
    for step in range(1000):
        own[1:] += 1
    print(float(own.sum()), flush=True)
    os._exit(0)
os.wait()
"""
    assert stubbed(program, PYTHONWARNINGS="ignore::DeprecationWarning")[0] == "4999000.0"
