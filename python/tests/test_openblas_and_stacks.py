"""Which OpenBLAS is trusted, its threads at a fork, and threads with small stacks."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

on_openmp = pytest.mark.skipif(os.environ.get("TRINE_BACKEND") != "openmp", reason="only it uses OpenBLAS")

ROUTINES = [
    letter + name
    for letter in "sdcz"
    for name in ["getrf", "getrs", "potrf", "geqrf", "geev", "gesdd"]
    + (["orgqr", "syevd"] if letter in "sd" else ["ungqr", "heevd"])
]


def run(tmp_path, source, **variables):
    (tmp_path / "script.py").write_text("import numpy as np, trine as tr\n" + textwrap.dedent(source))
    return subprocess.run(
        [sys.executable, "-W", "ignore", tmp_path / "script.py"],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=120,
    )


def stub(
    folder, body="_exit(42);", parallel=1, config="OpenBLAS 0.3.21", kernels="SkylakeX", lacks="", more=""
):
    """Returns the variables under which it is found, by either of the library's names."""
    source = f"""
        #include <pthread.h>
        #include <unistd.h>
        {more}
        int openblas_get_parallel(void) {{ return {parallel}; }}
        const char* openblas_get_config(void) {{ return "{config}"; }}
        const char* openblas_get_corename(void) {{ return "{kernels}"; }}
        int openblas_get_num_threads(void) {{ return 1; }}
        void openblas_set_num_threads(int count) {{}}
    """ + "".join(f"void {name}_(void) {{ {body} }}\n" for name in ROUTINES if name != lacks)
    command = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", folder / "libopenblas.so.0"]
    subprocess.run(command, input=source, text=True, check=True)
    (folder / "libopenblasp.so.0").symlink_to("libopenblas.so.0")
    return {"LD_LIBRARY_PATH": f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}", "TRINE_BLAS": "auto"}


@on_openmp
@pytest.mark.parametrize(
    "build",
    [{}, {"config": "OpenBLAS 0.3.21 USE64BITINT"}, {"parallel": 0}, {"parallel": 2}, {"lacks": "dsyevd"}],
    ids=str,
)
def test_only_a_build_that_we_can_call_is_used(tmp_path, build):
    source = "assert abs(tr.linalg.eigvalsh(np.diag(np.arange(40.0))) - tr.arange(40)).max() < 1e-12"
    done = run(tmp_path, source, **stub(tmp_path, **build))
    assert (done.returncode, done.stderr) == (0 if build else 42, "")


@on_openmp
@pytest.mark.skipif(" avx2 " not in Path("/proc/cpuinfo").read_text(), reason="no kernels are too old")
@pytest.mark.parametrize(("kernels", "status"), [("Prescott", 0), ("SKYLAKEX", 42)])
def test_kernels_older_than_the_processor_are_left_out_of_lu_and_cholesky(tmp_path, kernels, status):
    source = """
        a = 4 * tr.eye(770)
        assert tr.linalg.solve(a, tr.ones(770)).tolist() == [0.25] * 770
        assert (tr.linalg.cholesky(a) == a / 2).all()
    """
    done = run(tmp_path, source, **stub(tmp_path, kernels=kernels))
    assert (done.returncode, done.stderr) == (status, "")


@on_openmp
def test_its_fork_handler_never_runs_during_a_call(tmp_path):
    handler = """
        static volatile int busy;
        static void before_fork(void) { if (busy) _exit(42); }
        __attribute__((constructor)) static void start(void) { pthread_atfork(before_fork, 0, 0); }
    """
    source = """
        import os, threading
        reader, writer = os.pipe()
        os.dup2(writer, 99)
        thread = threading.Thread(target=lambda: tr.linalg.qr(np.eye(40)))
        thread.start()
        os.read(reader, 1)
        if os.fork() == 0:
            os._exit(int(tr.ones(3).sum()))
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 3
    """
    body = 'busy = 1; write(99, "!", 1); usleep(100000); busy = 0;'
    done = run(tmp_path, source, **stub(tmp_path, body, more=handler))
    assert (done.returncode, done.stderr) == (0, "")


@on_openmp
def test_forks_beside_a_thread_in_the_real_library(tmp_path):
    source = """
        import os, signal, threading
        a = np.random.default_rng(0).normal(size=(300, 300))
        a += a.T
        want = np.linalg.eigvalsh(a)
        def is_right():
            return np.abs(np.asarray(tr.linalg.eigh(a)[0]) - want).max() < 1e-10
        results, stop = [], threading.Event()
        def work():
            while not results or not stop.is_set():
                results.append(is_right())
        tr.ones(1).item()
        thread = threading.Thread(target=work)
        thread.start()
        for _ in range(4):
            if os.fork() == 0:
                signal.alarm(100)
                os._exit(0 if is_right() else 1)
            results.append(os.wait()[1] == 0)
        stop.set()
        thread.join()
        assert all(results)
    """
    done = run(tmp_path, source)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("blas", ["eigen", pytest.param("auto", marks=on_openmp)])
def test_a_stack_of_128_kibibytes_is_enough(tmp_path, blas):
    source = """
        import io, threading
        from concurrent.futures import ThreadPoolExecutor
        @tr.vectorize
        def halve(v):
            while v > 1:
                v = v / 2
            return v
        def work():
            results = []
            for side, dtype in (300, "f8"), (120, "f8"), (90, "c16"), (170, "f4"):
                a = tr.asarray(np.random.default_rng(0).normal(size=(side, side)).astype(dtype))
                square = a @ a.T + side * tr.eye(side, dtype=dtype)
                results += [square, tr.linalg.qr(a)[1], tr.linalg.cholesky(square), tr.linalg.inv(square)]
                if side < 150:
                    results += [tr.linalg.eigh(square)[0], tr.linalg.svd(a)[1]]
                    results += [abs(tr.linalg.eig(a)[0]).max()]
            results.append(tr.linalg.solve(tr.eye(800) * 2, tr.ones(800)))
            x = tr.asarray(np.random.default_rng(1).normal(size=60_000))
            image = (x.reshape(100, 200, 3) * 50).astype("uint8")
            results += [tr.sort(x), tr.argsort(x), tr.cumsum(x), tr.fft.fft(x), tr.fft.rfft(x[:10_007])]
            results += [tr.signal.sosfilt(tr.signal.butter(4, 0.2, output="sos"), x)]
            results += [x.var(), halve(x * 9), x[:64] + 1]
            results += [tr.spatial.pdist(x.reshape(200, 300)), tr.image.resize(image, scale=0.4)]
            for format in "png", "jpeg":
                file = io.BytesIO()
                tr.image.write(file, image, format=format)
                results.append(tr.image.read(io.BytesIO(file.getvalue())))
            file = io.BytesIO()
            tr.savez_compressed(file, x)
            results.append(tr.NpzFile(file)["arr_0"])
            for step in (lambda y: y * 0.5 + 1), (lambda y: y - y.mean()), (lambda y: y[::-1]):
                y = x[:8]
                for _ in range(2000):
                    y = step(y)
                results.append(y)
            return [np.asarray(result) for result in results]
        threading.stack_size(128 << 10)
        with ThreadPoolExecutor(1) as pool:
            on_small_stack = pool.submit(work).result()
        for got, want in zip(on_small_stack, work(), strict=True):
            assert np.abs(got - want).max() <= 1e-4 * np.abs(want).max()
    """
    done = run(tmp_path, source, TRINE_BLAS=blas, OMP_STACKSIZE="128K")
    assert (done.returncode, done.stderr) == (0, "")
