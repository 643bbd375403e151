"""Importing, threads, workers and exit, each in a process of its own."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest


def run(tmp_path, source, **variables):
    script = tmp_path / "script.py"
    script.write_text(textwrap.dedent(source))
    done = subprocess.run(
        [sys.executable, script], env=os.environ | variables, capture_output=True, text=True, timeout=300
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def for_fork():
    """CUDA does not survive one."""
    return {"TRINE_BACKEND": "openmp" if os.environ.get("TRINE_BACKEND") == "openmp" else "serial"}


def test_importing_starts_nothing(tmp_path):
    source = """
        import os, re
        import numpy  # It has threads of its own.
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        def state():
            loaded = set(re.findall(r"libcuda|libgomp|libtrine-backend", open("/proc/self/maps").read()))
            return len(os.listdir("/proc/self/task")), os.sched_getaffinity(0), loaded
        before = state()
        import trine
        print(state() == before, trine.ones(2).sum(), state() == before)
    """
    assert run(tmp_path, source) == "True 2.0 False"


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize("imports", ["pin(); import trine as tr", "import trine as tr; pin()"])
def test_reset_affinity_frees_a_pool_of_workers(tmp_path, imports, method):
    source = f"""
        import multiprocessing, os
        def pin():
            os.sched_setaffinity(0, {{min(os.sched_getaffinity(0))}})
        def cpus_of_worker(_):
            return len(os.sched_getaffinity(0))
        def cpus_of_pool():
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                return set(pool.map(cpus_of_worker, range(8)))
        if __name__ == "__main__":
            {imports}
            print(cpus_of_pool(), tr.reset_affinity().widened, cpus_of_pool())
    """
    assert run(tmp_path, source) == f"{{1}} True {{{len(os.sched_getaffinity(0))}}}"


@pytest.mark.parametrize(
    ("call", "others_run"),
    [
        ("tr.sort(on_default_device)", True),
        ("shared * 2", True),
        ("-shared", True),
        ("tr.exp(shared)", True),
        ("tr.exp(x, out=shared)", True),
        ("deep = tr.sin(deep) + 1", True),
        ("tr.sin(x)[0]", True),
        ("tr.exp(-x) * 2 < x", False),
        ("tr.flip(x[1:]).reshape(-1, 1).sum(1)", False),
        ("shared[0] += shared[1]", False),
    ],
)
def test_other_threads_run_during_work_but_not_while_it_is_recorded(tmp_path, call, others_run):
    # With so long an interval, the helper can only run when the GIL is given up.
    source = f"""
        import sys, threading
        import numpy as np
        import trine as tr
        on_default_device = tr.sin(tr.arange(300_000.0))
        deep = x = tr.sin(tr.arange(300_000.0, device="serial"))
        shared = tr.asarray(np.ones(300_000), device="serial", copy=False)
        sys.setswitchinterval(1000)
        go, ran = threading.Event(), []
        helper = threading.Thread(target=lambda: (go.wait(), ran.append(True)))
        helper.start()
        go.set()
        for _ in range(1000):
            if not ran:
                {call}
        print(bool(ran))
    """
    assert run(tmp_path, source) == str(others_run)


def test_threads_share_arrays_and_routines(tmp_path):
    source = """
        from concurrent.futures import ThreadPoolExecutor
        import numpy as np
        import trine as tr
        host = np.random.default_rng(0).normal(size=(90, 90))
        x = tr.asarray(host) * 2
        def work(xp, x, k):
            return xp.sort(xp.linalg.svdvals(x @ x + k) + abs(xp.fft.fft(x[k]))).cumsum()
        with ThreadPoolExecutor(16) as pool:
            results = pool.map(lambda k: work(tr, x, k), range(32))
        print(all(np.allclose(ours, work(np, host * 2, k)) for k, ours in enumerate(results)))
    """
    assert run(tmp_path, source) == "True"


def test_a_second_thread_joins_in_while_the_first_is_busy(tmp_path):
    source = """
        import threading
        import trine as tr
        x = tr.zeros((2, 50_000))
        def count(row):
            for step in range(300):
                x[row, :5] += 1
                x[row, 5:] += 1
                if (row, step) == (0, 100):
                    second.start()
        second = threading.Thread(target=count, args=(1,))
        count(0)
        second.join()
        print(x.min().item(), x.max().item())
    """
    assert run(tmp_path, source) == "300.0 300.0"


def test_routines_work_in_a_forked_child(tmp_path):
    source = """
        import os, warnings
        import trine as tr
        warnings.simplefilter("ignore", DeprecationWarning)
        def work():
            x = tr.ones((300, 300)) + tr.eye(300)
            return round(float(tr.linalg.eigvalsh(x @ x)[-1] + tr.sort(tr.arange(10**6, 0, -1))[0]))
        print(work(), flush=True)
        if os.fork() == 0:
            print(work(), flush=True)
            os._exit(0)
        os.wait()
    """
    assert run(tmp_path, source, **for_fork()).split() == [str(301**2 + 1)] * 2


def test_exit_with_globals_and_a_busy_daemon(tmp_path):
    source = """
        import threading
        import numpy as np
        import trine as tr
        kept = tr.eye(20) @ tr.ones((20, 20))
        borrowed, lent = tr.from_dlpack(np.ones(3)), np.asarray(kept)
        started = threading.Event()
        def spin():
            while True:
                (kept + 1).sum().item()
                started.set()
        threading.Thread(target=spin, daemon=True).start()
        started.wait()
        print(kept[0, 0])
    """
    assert run(tmp_path, source) == "1.0"


@pytest.mark.parametrize("caller", ["warm_up", "validate"])
def test_exit_while_a_daemon_is_called_back(tmp_path, caller):
    source = f"""
        import threading, time
        import trine as tr
        started = threading.Event()
        def spin():
            started.set()
            while True:
                time.sleep(0.0005)
        threading.Thread(target=tr.{caller}, args=[spin], daemon=True).start()
        started.wait()
        class Slow:  # The daemon wakes while Python is shutting down.
            def __del__(self, sleep=time.sleep):
                sleep(0.05)
        slow = Slow()
        print("done")
    """
    assert run(tmp_path, source) == "done"


@pytest.mark.parametrize(
    "call",
    [
        "tr.warm_up(lambda: None)",
        "tr.from_dlpack(np.ones(3).view(SlowOwner))",
        "tr.sort(Slow())",
        "tr.eval(Slow())",
        "tr.zeros(Slow())",
        "x + [Slow()]",
        "x[Slow()]",
        "tr.add.at(x, Slow(), 1)",
    ],
)
def test_exit_while_daemons_run_python_inside_a_call(tmp_path, call):
    source = f"""
        import threading, time
        import numpy as np
        import trine as tr
        class Slow:
            def __index__(self):
                time.sleep(0.001)
                return 1
            def __array__(self, dtype=None, copy=None):
                return np.ones(self.__index__())
        class SlowOwner(np.ndarray):
            def __del__(self, sleep=time.sleep):
                sleep(0.001)
        class Last:  # The daemons wake while Python is shutting down.
            def __del__(self, sleep=time.sleep):
                sleep(0.05)
        x, last, started = tr.ones(3), Last(), threading.Semaphore(0)
        def spin():
            {call}
            started.release()
            while True:
                {call}
        for _ in range(4):
            threading.Thread(target=spin, daemon=True).start()
            started.acquire()
        print("done")
    """
    assert run(tmp_path, source) == "done"


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_pool_of_workers_after_threaded_work(tmp_path, method):
    source = f"""
        import multiprocessing, warnings
        import trine as tr
        warnings.simplefilter("ignore", DeprecationWarning)
        @tr.vectorize
        def triangle(n):
            total = 0
            for j in range(n + 1):
                total += j
            return total
        def work(k):
            ramp = tr.sort(tr.arange(300_000, 0, -1))
            square = tr.ones((200, 200), dtype=tr.float32)
            return triangle(ramp[:3] * k) + ramp.sum() + (square @ square)[0, 0].astype(tr.int64)
        if __name__ == "__main__":
            work(1)
            with multiprocessing.get_context("{method}").Pool(3) as pool:
                print([result.tolist() for result in pool.map(work, range(6))], work(0).tolist())
    """
    rest = 300_000 * 300_001 // 2 + 200
    expected = [[n * k * (n * k + 1) // 2 + rest for n in (1, 2, 3)] for k in range(6)]
    variables = for_fork() if method == "fork" else {}
    assert run(tmp_path, source, **variables) == f"{expected} {expected[0]}"


def test_ctrl_c_ends_a_long_loop(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        textwrap.dedent("""
            import itertools, signal
            import trine as tr
            signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in the background ignores it.
            x = tr.zeros(300_000)
            for step in itertools.count():
                x = tr.sin(x) + 1
                tr.eval(x)
                if step == 20:
                    print("running", flush=True)
        """)
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, script], start_new_session=True, **pipes) as process:
        assert process.stdout.readline() == "running\n"
        os.killpg(process.pid, signal.SIGINT)
        try:
            errors = process.communicate(timeout=120)[1]
        finally:
            process.kill()
    assert (process.returncode, errors.splitlines()[-1]) == (-signal.SIGINT, "KeyboardInterrupt")


def test_no_interrupt_is_swallowed_or_does_harm(tmp_path):
    source = """
        import gc, random, signal
        import numpy as np
        import trine as tr
        def halve(i, x, out):
            for j in range(2):
                out[i] += x[i] / 4
        def work(x):
            out = tr.zeros([4], dtype="float64", device=x.device.name)
            tr.kernel(halve)(4, x[::-1] + np.arange(4) * np.float64(2), out)
            out[[0, 1]] += tr.asarray([[1, 2.5]]).sum(axis=(np.int8(0), 1))
            return np.asarray(tr.concat([out, tr.sort(x)]) @ tr.ones(8)) + float(tr.asarray(range(3)).max())
        raised = []
        def interrupt(number, frame):
            raised.append(frame)
            raise KeyboardInterrupt
        x = tr.arange(4.0)
        work(x)
        held = tr.stats()["bytes_in_use"]
        signal.signal(signal.SIGALRM, interrupt)
        gc.disable()  # Python itself drops an interrupt that comes in a finaliser.
        swallowed, wrong = set(), 0
        for _ in range(1500):
            try:
                signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 2e-3))
                while not raised:
                    wrong += work(x) != 24
                swallowed.add(str(raised[0]))
            except KeyboardInterrupt:
                raised.pop()
            raised.clear()
        gc.collect()
        print(sorted(swallowed), wrong, work(x), tr.stats()["bytes_in_use"] - held)
    """
    assert run(tmp_path, source) == "[] 0 24.0 0"
