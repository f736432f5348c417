"""A real scheduler and two workers, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager

import pandas as pd
import psutil
import pytest

from sim.errors import InputError, RunError
from sim.experiments.contenders import read_contenders
from sim.experiments.job import NOT_STARTED
from sim.experiments.plan import make_plan
from sim.progress import silent
from tests.experiments.cases import (
    assert_same_metrics,
    compare_mine,
    compare_watched,
    launch,
    starts,
    statuses,
    until,
    watched,
    write_case,
)

cluster = pytest.importorskip("sim.experiments.cluster", reason="it needs the cluster extra")

PRIVATE = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("cluster")


@pytest.fixture(scope="module")
def address(home):
    with ExitStack() as running:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *PRIVATE]
            process = running.enter_context(subprocess.Popen(command, cwd=home, stderr=subprocess.DEVNULL))
            running.callback(process.kill)

        contact = home / "scheduler.json"
        start("scheduler", "--port", "0", "--scheduler-file", str(contact))
        address = json.loads(until(lambda: contact.exists() and contact.read_text()))["address"]
        for _ in range(2):
            start("worker", address, "--no-nanny", "--nthreads", "2", "--local-directory", str(home))
        with closing(cluster.ClusterWorkers(address)) as workers:
            until(lambda: len(workers.available()) == 2)
        yield address


def leftovers(home):
    return list(home.glob("*/worker-*/tmp*"))


def test_the_metrics_are_those_of_one_local_job(address, home, tmp_path):
    case = write_case(tmp_path)
    far = compare_mine(case, tmp_path / "far", scheduler=address)
    near = compare_mine(case, tmp_path / "near", jobs=1)
    assert not far.failures
    assert_same_metrics(far, near)
    assert {pd.read_parquet(run / "slots")["threads"].max() for run in far.folder.glob("runs/*Mine*")} == {1}
    assert len(list(home.glob("*/worker-*/"))) == 2
    assert not leftovers(home)


@pytest.mark.parametrize(("named", "kept"), [("mine.py:Mine", 0.0), ("travelling:Mine", 1.0)])
def test_files_travel_and_results_return_in_chunks(address, tmp_path, monkeypatch, named, kept):
    """The originals are gone before the worker starts, and it has met another `beside.py` before."""
    case = write_case(tmp_path / "case")
    shutil.copy(case / "mine.py", case / "travelling.py")
    (case / "beside.py").write_text(f"KEPT = {kept}")
    monkeypatch.syspath_prepend(case)
    monkeypatch.setattr(cluster, "CHUNK_BYTES", 4000)
    named = named.replace("mine.py", str(case / "mine.py"))
    contenders, models = read_contenders(f"swarm={named}", {}), {"tasks.arrivals": named[:-4] + "Steady"}
    job = make_plan(case / "world.toml", contenders, (), 1, (), silent, models).runs[0].job()
    sys.modules.pop("beside")  # which planning imported, and another test would get for its own
    shutil.rmtree(case)
    with closing(cluster.ClusterWorkers(address)) as workers:
        assert workers.perform(min(workers.available()), job, tmp_path / "run").failure is None
    assert sum(part.stat().st_size for part in tmp_path.glob("run/*/*")) > 2 * 4000
    assert len(pd.read_parquet(tmp_path / "run" / "pieces")) == 12 * (4 if kept else 16)
    assert {*pd.read_parquet(tmp_path / "run" / "uavs")["task_bits"]} == {3e6 if kept else 1e6}


def test_a_killed_command_frees_the_workers_and_resumes(address, home, tmp_path):
    case = write_case(tmp_path)
    (case / "order-2").write_text("dawdle")
    with launch(watched(case, "--scheduler", address)) as command:
        try:
            until(lambda: len(list(case.glob("out/runs/0*"))) == 2)
            assert leftovers(home)
        finally:
            command.kill()
    until(lambda: not leftovers(home), 20)  # the run would take a minute
    (case / "order-2").unlink()
    compare_watched(case, scheduler=address, resume=True)
    assert statuses(case / "out") == ["complete"] * 3
    assert sorted(seed for seed, _ in starts(case)) == [1, 2, 2, 3]


@contextmanager
def paused(address, workers):
    """Gives these workers a memory limit that they are far over, so that Dask itself pauses them."""

    def limit(size, dask_worker):
        dask_worker.memory_manager.memory_limit = size

    with cluster.Client(address, set_as_default=False) as client:
        client.run(limit, 1, workers=workers)
        try:
            until(lambda: not {*workers} & {*client.sync(client.scheduler.ncores_running)})
            yield
        finally:
            client.run(limit, 10**12)
            until(lambda: len(client.sync(client.scheduler.ncores_running)) == 2)


def test_a_worker_that_pauses_hands_over_its_result_and_gets_no_more_runs(address, tmp_path):
    case = write_case(tmp_path)
    (case / "order-1").write_text("dawdle")

    def pause_its_worker(*_):
        if (case / "order-1").exists() and (process := dict(starts(case)).get(1)):
            with cluster.Client(address, set_as_default=False) as client:
                [worker] = [name for name, number in client.run(os.getpid).items() if number == process]
            pauses.enter_context(paused(address, [worker]))
            (case / "order-1").unlink()

    with ExitStack() as pauses:
        assert not compare_watched(case, scheduler=address, progress=pause_its_worker).failures
    assert statuses(case / "out") == ["complete"] * 3
    processes = dict(starts(case))
    assert len(starts(case)) == 3 and processes[1] != processes[2] == processes[3]


def test_paused_workers_give_a_run_back_and_end_the_comparison_with_a_remedy(address, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "PAUSE_S", 0.2)
    job = make_plan("six_uav", read_contenders("urm", {}), (), 1, ["slots=2"], silent).runs[0].job()
    with closing(cluster.ClusterWorkers(address)) as workers, paused(address, names := workers.available()):
        monkeypatch.setattr(workers, "_running", dict.fromkeys(names, False))
        assert workers.perform(names[0], job, tmp_path / "run") is NOT_STARTED
        with pytest.raises(RunError, match="higher --memory-limit"), pytest.warns(match="no free worker"):
            compare_watched(write_case(tmp_path), scheduler=address)


def test_the_run_of_a_killed_worker_goes_to_another(address, tmp_path):
    case = write_case(tmp_path)
    (case / "order-2").write_text("dawdle")

    def kill_its_worker(*_):
        if (case / "order-2").exists() and (process := dict(starts(case)).get(2)):
            psutil.Process(process).kill()
            (case / "order-2").unlink()

    assert not compare_watched(case, scheduler=address, progress=kill_its_worker).failures
    assert statuses(case / "out") == ["complete"] * 3
    assert sorted(seed for seed, _ in starts(case)) == [1, 2, 2, 3]


def test_an_address_with_no_scheduler_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_S", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            compare_mine(
                write_case(tmp_path), tmp_path / "out", scheduler=f"127.0.0.1:{deaf.getsockname()[1]}"
            )
    assert not (tmp_path / "out").exists()
