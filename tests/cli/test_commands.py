"""The commands, in processes of their own."""

import json
import os
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

SIM = [sys.executable, "-m", "sim"]
LONG_RUN = ["run", "eight_uav_queued", "--controller", "urm", "--set", "slots=10000000", "--out", "out"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


def sim(folder, *arguments, **options):
    return subprocess.run(
        [*SIM, *arguments], cwd=folder, capture_output=True, text=True, check=False, **options
    )


def summary(folder):
    return json.loads((folder / "out" / "summary.json").read_text())


def test_a_run_prints_its_table_and_imports_neither_torch_nor_cvxpy(tmp_path):
    timed = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = sim(tmp_path, "run", "six_uav", "--controller", "urm", "--set", "slots=20", env=timed)
    (folder,) = (tmp_path / "runs").iterdir()
    assert done.returncode == 0
    for words in (
        "Weighted energy",
        "Energy spent",
        "0 of 20 slots",
        "Queueing",
        "% above the least",
        folder.name,
    ):
        assert words in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "simpy" in imported and not imported & {"torch", "cvxpy"}
    assert "numpy" not in sim(tmp_path, "--help", env=timed).stderr


def test_bad_input_exits_with_2_and_one_sentence(tmp_path):
    done = sim(tmp_path, "run", "eight_uav", "--set", "uavs.cpu_ghz=[1, 2]")
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (2, "", [])
    assert done.stderr == (
        "eight_uav.toml: uavs.cpu_ghz has 2 values, but uavs.count is 8. Give one per UAV, or a single number.\n"
    )


def test_a_users_exception_shows_their_traceback_alone(tmp_path):
    source = "from sim.control import *\nclass Own(SwarmController):\n  def decide(self, _):\n    {}['k']\n"
    (tmp_path / "own.py").write_text(source)
    done = sim(tmp_path, "run", "six_uav", "--controller", "own.py:Own", "--out", "out")
    assert done.returncode == 1 and summary(tmp_path)["status"] == "failed"
    assert 'own.py", line 4, in decide' in done.stderr and done.stderr.count('  File "') == 1


@posix
@pytest.mark.parametrize(
    ("name", "code", "status"),
    [("SIGINT", 130, "interrupted"), ("SIGTERM", 130, "interrupted"), ("SIGKILL", -9, "running")],
)
def test_a_signal_leaves_readable_parts_and_a_true_status(tmp_path, name, code, status):
    with subprocess.Popen([*SIM, *LONG_RUN], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (
            (tmp_path / "out/summary.json").exists() and summary(tmp_path)["slots_recorded"]
        ):
            time.sleep(0.05)
        process.send_signal(getattr(signal, name))
        assert "Traceback" not in process.communicate()[1]
    assert (process.returncode, summary(tmp_path)["status"]) == (code, status)
    slots = pd.read_parquet(tmp_path / "out" / "slots").slot
    assert list(slots) == list(range(len(slots))) and len(slots) >= summary(tmp_path)["slots_recorded"] > 0
    assert pd.read_parquet(tmp_path / "out" / "pieces").slot.max() >= summary(tmp_path)["slots_recorded"] - 1


@posix
def test_a_disk_that_takes_no_more_fails_the_run_cleanly(tmp_path):
    import resource

    done = sim(
        tmp_path, *LONG_RUN, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**18, 2**18))
    )
    assert done.returncode == 1 and "out cannot be written" in done.stderr and "Traceback" not in done.stderr
    assert (summary(tmp_path)["status"], summary(tmp_path)["slots_recorded"]) == ("failed", 0)
    assert not list((tmp_path / "out").rglob("*part*"))
