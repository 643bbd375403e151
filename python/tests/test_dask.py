"""Dask arrays of Trine chunks, in this process and on worker processes on loopback."""

import contextlib
import os
import signal
import subprocess
import sys
import warnings

import dask
import dask.array as da
import distributed
import numpy as np
import pytest
import scipy.signal

import trine as tr
import trine.dask

HOST = np.random.default_rng(0).normal(size=(60, 40))
# Asked now, since starting a cluster sets OMP_NUM_THREADS to 1 here as well as in the workers.
THREADS = tr.Device("openmp").info()["threads"]
TAPS = scipy.signal.firwin(7, 0.3)

EXPRESSIONS = """
da.sin(x) * x + 1; da.where(x > 0, x, 0); x.astype("f4"); x + HOST; x.sum(); x.mean(1); x.std(0); x.max()
x.argmax(); x.argmin(0); da.nanmean(x, 0); x.cumsum(0); x @ x.T; da.tensordot(x, x, 2); x.rechunk((7, 40))
x.ravel(); x[::-1, 3]; x[[5, 1, 40]]; da.stack([x, x]); da.pad(x, 2); da.ones_like(x); da.cov(x)
da.percentile(x.ravel(), [50]); da.linalg.svd(x[:, :8].rechunk((20, 8)))[1]
"""
each_expression = pytest.mark.parametrize(
    "expression", [part.strip() for line in EXPRESSIONS.strip().splitlines() for part in line.split(";")]
)


def chunked(array):
    return da.from_array(array, chunks=(16, 12))


def built(expression, array):
    return eval(expression, {"da": da, "HOST": HOST, "x": chunked(array)})


def assert_matches(result, expected):
    assert isinstance(result, tr.Array)
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(result.tolist(), expected, rtol=1e-11, atol=1e-13)


@each_expression
def test_no_chunk_goes_to_the_host(expression, monkeypatch):
    expected = built(expression, HOST).compute(scheduler="sync")
    graph = built(expression, tr.asarray(HOST))
    convert = tr.Array.__array__

    def refuse_chunks(x, *arguments, **options):
        if x.size > 8:
            pytest.fail(f"an array of shape {x.shape} went to the host")
        return convert(x, *arguments, **options)

    monkeypatch.setattr(tr.Array, "__array__", refuse_chunks)
    assert_matches(graph.compute(scheduler="threads"), expected)


def test_a_worker_without_the_plug_in_counts_the_elements():
    code = "import dask.sizeof, trine; print(dask.sizeof.sizeof(trine.ones(2**17)))"
    assert 2**20 <= int(subprocess.check_output([sys.executable, "-c", code])) < 2**20 + 1000


def test_the_creation_backend():
    with dask.config.set({"array.backend": "trine"}):
        made = [da.ones(5, chunks=2), da.zeros(5, dtype="i4"), da.full(5, 2.5), da.arange(5, chunks=2)]
        assert isinstance(da.empty(5).compute(scheduler="sync"), tr.Array)
        for bounds in (9, 1, -3), (0.5, 2, 0.25), (3, 3):
            doubled = da.arange(*bounds, chunks=2) * 2
            assert_matches(doubled.compute(scheduler="sync"), np.arange(*bounds) * 2)
        assert_matches(da.tri(3).compute(scheduler="sync"), np.tri(3))
        with pytest.raises(TypeError, match="to_backend"):
            da.random.default_rng(0)
    for array, expected in zip(
        made, [np.ones(5), np.zeros(5, "i4"), np.full(5, 2.5), np.arange(5)], strict=True
    ):
        assert_matches(array.compute(scheduler="sync"), expected)
    both = dask.compute(made[-1], da.arange(5, chunks=2), scheduler="sync")
    assert list(map(type, both)) == [tr.Array, np.ndarray]
    moved = chunked(HOST).to_backend("trine")
    assert_matches(moved.compute(scheduler="sync"), HOST)
    np.testing.assert_array_equal(moved.to_backend("numpy").compute(scheduler="sync"), HOST, strict=True)


def test_an_array_is_named_by_its_elements():
    x = tr.arange(4)
    name = chunked(x.reshape(2, 2)).name
    assert name == chunked(tr.arange(4).reshape(2, 2)).name
    x[0] = 9
    assert name != chunked(x.reshape(2, 2)).name


def test_workers_on_a_host_take_the_gpus_in_turn(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("TRINE_BACKEND", "auto")
    gpus = tr._runtime.BackendInfo("cuda", ["cuda:0", "cuda:1"], "")
    monkeypatch.setattr(tr._runtime, "backends", lambda: [gpus])
    claims = [trine.dask._claim_rank("cluster") for _ in range(3)]
    assert [trine.dask._device_for(rank) for rank, _ in claims] == ["cuda:0", "cuda:1", "cuda:0"]
    claims[1][1].close()
    claims.append(trine.dask._claim_rank("cluster"))
    assert claims[-1][0] == 1
    for _, claim in claims:
        claim.close()


@contextlib.contextmanager
def cluster(directory, **options):
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            local_directory=directory,
            **options,
        ) as workers,
        distributed.Client(workers) as client,
    ):
        client.register_plugin(trine.dask.WorkerPlugin(threads=2))
        yield client


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("workers"), memory_limit=None) as started:
        yield started


def chunk_types(client, array):
    return {client.submit(type, chunk).result() for chunk in distributed.futures_of(client.persist(array))}


@each_expression
def test_workers_match_numpy(expression, client):
    graph = built(expression, tr.asarray(HOST))
    assert chunk_types(client, graph) == {tr.Array}
    assert_matches(client.compute(graph).result(), built(expression, HOST).compute(scheduler="sync"))


def test_a_fir_filter_over_overlapping_chunks(client):
    filtered = chunked(tr.asarray(HOST)).map_overlap(
        lambda chunk: tr.signal.lfilter(TAPS, [1.0], chunk), depth={1: 6}, boundary=0, meta=tr.empty((0, 0))
    )
    assert chunk_types(client, filtered) == {tr.Array}
    assert_matches(client.compute(filtered).result(), scipy.signal.lfilter(TAPS, [1.0], HOST))


def test_a_kernel_is_submitted_as_it_is(client):
    shift = 3

    @tr.kernel
    def neighbours(i, x):
        return x[i] + x[i + 1] + shift

    with tr.use_device("serial"):
        future = client.submit(neighbours, 4, tr.arange(5))
    assert client.submit(lambda x: x.device.name, future).result() == tr.default_device().name
    assert future.result().tolist() == [4, 6, 8, 10]


def test_a_worker_gets_its_threads(client):
    threads = client.run(lambda: tr.Device("openmp").info()["threads"])
    assert list(threads.values()) == [min(2, THREADS)] * 2


@pytest.mark.skipif(tr.default_device().name != "openmp" or THREADS < 2, reason="it needs two threads")
def test_a_users_thread_count_stands_and_a_late_change_warns(tmp_path):
    def register(dask_worker, threads):
        plugin = trine.dask.WorkerPlugin(threads)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            plugin.setup(dask_worker)
        plugin.teardown(dask_worker)
        return tr.default_device().info()["threads"], [
            str(warning.message).partition(";")[0] for warning in caught
        ]

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with (
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=2, env={"TRINE_NUM_THREADS": "1"}, **options
        ) as workers,
        distributed.Client(workers) as client,
    ):
        assert list(client.run(register, threads=None).values()) == [(1, [])]
        assert list(client.run(register, threads=2).values()) == [
            (1, ["this worker's thread count is 1, not 2"])
        ]


def test_a_worker_is_killed_midway(client, tmp_path):
    marker = tmp_path / "killed"

    def fatal_once(chunk, block_id):
        if block_id == (2, 1) and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return chunk * 2

    x = client.persist(chunked(tr.asarray(HOST)) + 1)
    distributed.wait(distributed.futures_of(x))
    y = x.map_blocks(fatal_once, meta=x._meta)
    assert_matches(client.compute(y @ y.T).result(), 4 * (HOST + 1) @ (HOST + 1).T)
    assert marker.exists()
    client.wait_for_workers(2, timeout=120)


@pytest.mark.skipif(tr.default_device().name == "serial", reason="it would take minutes")
@pytest.mark.slow
def test_a_job_of_four_times_the_memory_limit_spills(tmp_path):
    # A process that has started CUDA is larger.
    limit = (400 if tr.default_device().uses_host_memory else 1200) * 2**20
    count, chunk = 4 * 2 * limit // 8, 2**20
    with cluster(tmp_path, memory_limit=limit) as client:
        workers = client.run(os.getpid)
        with dask.config.set({"array.backend": "trine"}):
            x = client.persist(da.arange(count, chunks=chunk) % 1000)
        distributed.wait(distributed.futures_of(x), timeout=600)
        spilled = client.run(lambda dask_worker: dask_worker.data.spilled_total.memory)
        assert sum(spilled.values()) > 0.75 * x.nbytes
        whole, rest = divmod(count, 1000)
        assert int(client.compute(x.sum()).result(timeout=600)) == whole * 499_500 + rest * (rest - 1) // 2
        assert client.run(os.getpid) == workers
