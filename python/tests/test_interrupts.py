"""Ctrl-C in work that would never end."""

import os
import subprocess
import sys
import textwrap

import pytest

PRELUDE = """
import os, signal, sys, threading, time
import numpy as np
import trine as tr

@tr.kernel
def spin(i, stuck, out):
    while stuck[i] > 0:
        out[i] += 1

@tr.vectorize
def endless(v):
    while v > 0:
        v = v * 0.5 + 1
    return v

def ctrl_c_soon():
    threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()

def interrupt(work, blocks=False):
    # As in Python's own calls, a signal that comes just before a system call blocks goes unnoticed.
    again = threading.Timer(10, os.kill, [os.getpid(), signal.SIGINT])
    try:
        if blocks:
            again.start()
        ctrl_c_soon()
        work()
    except KeyboardInterrupt:
        again.cancel()
        return
    sys.exit("it was not interrupted")

signal.signal(signal.SIGINT, signal.default_int_handler)
N = 1024
out = tr.zeros(N)
never = tr.asarray(np.zeros(N))
last = tr.asarray(np.arange(N) // (N - 1) * 1.0)  # Only another thread's point is stuck.
spin(N, never, out)
"""

TIERS = {
    "serial": {"TRINE_BACKEND": "serial"},
    "interpreted": {"TRINE_BACKEND": "openmp", "TRINE_JIT": "never"},
    "compiled": {"TRINE_BACKEND": "openmp", "TRINE_JIT": "always"},
}


@pytest.fixture(
    params=["interpreted", "compiled"] if os.environ.get("TRINE_BACKEND") == "openmp" else ["serial"]
)
def run(request, tmp_path):
    """A GPU cannot be interrupted."""

    def run(source):
        (tmp_path / "script.py").write_text(PRELUDE + textwrap.dedent(source) + "print('done')")
        done = subprocess.run(
            [sys.executable, "-W", "ignore", "script.py"],
            cwd=tmp_path,
            env=os.environ | TIERS[request.param] | {"PYTHONPATH": os.pathsep.join(sys.path)},
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert (done.returncode, done.stderr, done.stdout) == (0, "", "done\n")

    return run


def test_ctrl_c_ends_a_loop_and_arrays_stay_usable(run):
    run("""
        for stuck in last, last[::-1].copy():
            interrupt(lambda: spin(N, stuck, out))
            interrupt(lambda: endless(stuck).sum().item())
        interrupt(lambda: np.asarray(endless(last)))
        out[:] = 7
        interrupt(lambda: out.__setitem__(slice(None), endless(last)))
        assert out.tolist() == [7] * N
        last[-1] = -3
        assert endless(last).sum().item() == -3

        os.mkfifo("pipe.npy")
        interrupt(lambda: tr.save("pipe.npy", out), blocks=True)
        reader = os.open("pipe.npy", os.O_RDONLY | os.O_NONBLOCK)
        interrupt(lambda: tr.save("pipe.npy", np.zeros(10**6)), blocks=True)

        last[-1] = 1
        if os.fork() == 0:
            signal.alarm(100)
            interrupt(lambda: spin(N, last, out))
            os._exit(int(out[0].item() != 7))
        assert os.wait()[1] == 0
    """)


def test_ctrl_c_is_noticed_in_a_long_backlog_and_loses_no_write(run, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    run("""
        def relay(xp, size):
            a, b = xp.asarray(np.zeros(size)), xp.asarray(np.ones(size))
            for _ in range(15):
                for ahead, behind in (a, b), (b, a):
                    wave = behind[:-1]
                    for _ in range(30):
                        wave = xp.sin(wave)
                    ahead[1:] += wave / 8
            return a, b
        size = 2**19 if tr.default_device().name == "serial" else 2**22
        a, b = relay(tr, size)
        try:
            threading.Timer(0.01, os.kill, [os.getpid(), signal.SIGINT]).start()
            tr.synchronize()
            time.sleep(100)
        except KeyboardInterrupt:
            launches = tr.stats()["launches"]
        tr.synchronize()
        assert tr.stats()["launches"] > launches, "no work was left"
        # Each statement carries the first element's influence one place further.
        for got, want in zip((a, b), relay(np, 100)):
            assert np.allclose(np.asarray(got), np.pad(want, (0, size - 100), "edge"), rtol=1e-12, atol=0)
    """)


@pytest.mark.parametrize("name", ["SIGINT", "SIGALRM"])
def test_the_users_handler_waits_for_the_launch(run, name):
    run(f"""
        @tr.kernel
        def count(i, released, totals):
            totals[i] = 1
            while tr.atomic_add(released, 0, 0) == 0:
                pass
            totals[i] = 2
        flag, totals, seen = np.zeros(1, int), tr.zeros(64), []
        def handler(number, frame):
            seen.append(totals.tolist())
        def signal_and_release():
            while totals_on_host[0] == 0:
                time.sleep(0.01)
            os.kill(os.getpid(), signal.{name})
            time.sleep(0.5)  # The launch looks for Ctrl-C several times meanwhile.
            flag[0] = 1
        totals_on_host = np.asarray(totals)
        signal.signal(signal.{name}, handler)
        threading.Thread(target=signal_and_release).start()
        count(64, tr.asarray(flag, copy=False), totals)
        time.sleep(0)
        assert seen == [[2] * 64] and signal.getsignal(signal.{name}) is handler
    """)


def test_tiny_operations_with_loops_keep_the_lock(run):
    # Until a second thread has wanted the lock, the first could take it twice.
    run("""
        other = threading.Thread(target=lambda: tr.ones(3).sum().item())
        other.start()
        other.join()
        x, end = tr.asarray(np.arange(1, 50)), time.monotonic() + 0.5
        while time.monotonic() < end:
            result = tr.gcd(x, 6)
        assert result.tolist() == np.gcd(np.arange(1, 50), 6).tolist()
    """)
