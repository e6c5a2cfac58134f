import os

import pytest

from bearingflow import parallel


def where(item):
    return item, os.getpid()


@pytest.mark.parametrize("count", [0, 3, 30])
def test_light_work_stays_in_this_process(count):
    assert list(parallel.spread(where, range(count), count)) == list(map(where, range(count)))


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs a second core")
def test_long_work_goes_to_other_processes_and_keeps_its_order(monkeypatch):
    monkeypatch.setattr(parallel, "WORTH_WORKERS", 0)
    items, processes = zip(*parallel.spread(where, range(500), 500), strict=True)
    assert items == tuple(range(500))
    assert os.getpid() not in processes[parallel.SAMPLED :]


def test_on_a_cluster_only_portable_work_leaves_the_machine():
    from distributed import Client

    def on_a_worker(item):
        from distributed.worker import thread_state

        return hasattr(thread_state, "execution_state")

    with (
        Client(processes=False, n_workers=1, threads_per_worker=1, dashboard_address=None),
        parallel.on_cluster(),
    ):
        assert list(parallel.spread(on_a_worker, range(9), 9, portable=True))[-1]
        assert not any(parallel.spread(on_a_worker, range(9), 9))
