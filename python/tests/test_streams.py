"""Streams, events and the timer. A slow kernel keeps work in flight, so that a missing wait shows."""

import threading
import time

import numpy as np
import pytest

import trine as tr

ON_GPU = not tr.default_device().uses_host_memory
on_gpu = pytest.mark.skipif(not ON_GPU, reason="on a CPU, every call finishes its work")
TURNS = 20_000_000  # of the GPU's clock

spin_and_copy = tr.RawKernel(
    """__global__ void late(const double* source, long long turns, double* target) {
      for (const long long start = clock64(); clock64() - start < turns;) {}
      target[threadIdx.x] = source[threadIdx.x];
    }""",
    "late",
)


def copy_late(count, source, turns, target):
    if ON_GPU:
        spin_and_copy(1, count, (source, turns, target))
    else:
        target[:count] = source[:count]


def stored(x):
    tr.eval(x)
    return x


def test_a_read_waits_for_a_write_on_another_stream():
    first, second = tr.Stream(), tr.Stream()
    x, y = stored(tr.full(1000, 3.0)), stored(tr.zeros(1000))
    with first:
        copy_late(1000, x, TURNS, y)
    with second:
        total, ordered = y.sum(), tr.sort(y)
    assert (total, ordered[0], np.asarray(y)[-1]) == (3000, 3, 3)


def test_a_write_waits_for_reads_on_other_streams():
    x, copies = stored(tr.ones(1000)), [stored(tr.zeros(1000)) for _ in range(3)]
    streams = [tr.Stream() for _ in copies]
    for stream, target in zip(streams, copies, strict=True):
        with stream:
            copy_late(1000, x, TURNS, target)
    x[...] = 9
    assert [float(each.min()) for each in (*copies, x)] == [1, 1, 1, 9]
    assert [float(each.max()) for each in copies] == [1, 1, 1]


def test_the_pool_does_not_reuse_a_block_that_a_stream_still_reads():
    stream, a, late = tr.Stream(), stored(tr.ones(10**6)), stored(tr.zeros(1))
    with stream:
        copy_late(1, late, TURNS, stored(tr.zeros(1)))
        total = a.sum()
    del a
    b = stored(tr.zeros(10**6))
    assert (total, b.sum()) == (10**6, 0)


def test_work_from_before_a_stream_existed_and_after_it_has_gone_is_ordered():
    x, y, z = stored(tr.ones(1000)), stored(tr.zeros(1000)), stored(tr.zeros(1000))
    copy_late(1000, x, TURNS, y)
    with tr.Stream():
        copy_late(1000, y, 0, z)
        copy_late(1000, x * 2, TURNS, y)
    assert (y.sum(), z.sum()) == (2000, 1000)


def test_a_bad_index_on_one_stream_is_raised_on_another():
    with tr.Stream():
        picked = tr.arange(4)[tr.asarray([1, 4])]
    with pytest.raises(IndexError, match="index 4"):
        np.asarray(picked + 1)


@on_gpu
def test_copies_overlap_with_work_on_another_stream():
    work, copies = tr.Stream(), tr.Stream()
    x, y = stored(tr.ones(10)), stored(tr.zeros(10))
    host = np.arange(10**6)
    np.asarray(tr.asarray(host))
    with work:
        copy_late(10, x, 50 * TURNS, y)
    running = work.record()
    with copies:
        back = np.asarray(tr.asarray(host))
    assert not running.done()
    running.synchronize()
    assert running.done()
    np.testing.assert_array_equal(back, host)


def test_events_order_and_time_streams():
    first, second = tr.Stream(), tr.Stream()
    x, y = stored(tr.ones(10)), stored(tr.zeros(10))
    start = first.record()
    with first:
        copy_late(10, x, TURNS, y)
    end = first.record()
    second.wait(end)
    after = second.record()
    second.synchronize()
    assert end.done()
    assert after.seconds_since(start) >= end.seconds_since(start) > 0
    assert (first.native_handle is not None) == ON_GPU
    if tr.default_device() != "serial":
        with pytest.raises(tr.DeviceError, match="the events are on"):
            end.seconds_since(tr.Stream("serial").record())


def test_the_current_stream_belongs_to_the_thread():
    stream, seen = tr.Stream(), []
    default = tr.Stream.current().native_handle
    with stream:
        worker = threading.Thread(target=lambda: seen.append(tr.Stream.current().native_handle))
        worker.start()
        worker.join()
        assert tr.Stream.current().native_handle == stream.native_handle
        with pytest.raises(ValueError, match="reverse order"):
            tr.Stream().__exit__(None, None, None)
    assert seen == [default] == [tr.Stream.current().native_handle]
    assert (default != stream.native_handle) == ON_GPU


def test_threads_with_streams_of_their_own_share_an_array():
    shared, totals = tr.arange(10**5) * 2, {}

    def work(k):
        with tr.Stream():
            for _ in range(20):
                totals[k] = int(tr.sum(tr.sort(shared + k)))

    workers = [threading.Thread(target=work, args=(k,)) for k in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert totals == {k: 10**5 * (10**5 - 1 + k) for k in range(4)}


def launches():
    return tr.stats()["launches"]


def test_the_timer_runs_the_results_that_were_made_under_it_and_no_others():
    x = stored(tr.ones(1000))
    earlier = x * 5
    before = launches()
    with tr.Timer() as timer:
        gaps = x[:, None] - x
        total = abs(gaps).sum()
        time.sleep(0.01)
    assert launches() == before + 1
    assert timer.seconds >= 0.01
    assert (total.item(), launches()) == (0, before + 1)
    assert earlier[0] == 5


def test_the_timer_waits_for_every_stream():
    stream, x, y = tr.Stream(), stored(tr.ones(10)), stored(tr.zeros(10))
    with tr.Timer():
        with stream:
            copy_late(10, x, TURNS, y)
        end = stream.record()
    assert end.done()
