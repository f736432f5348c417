import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import psutil
import pytest

import analysis
from sim import api
from sim.control import SwarmController
from sim.errors import InputError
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

posix = pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")


@pytest.fixture
def case(tmp_path):
    return write_case(tmp_path / "cas é")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    case = write_case(tmp_path_factory.mktemp("case"))
    return case, compare_mine(case, case / "out", jobs=1)


@pytest.fixture
def copied(finished, tmp_path):
    return shutil.copytree(finished[0], tmp_path / "copy")


def test_each_row_is_what_run_gives(finished, tmp_path):
    case, found = finished
    table = pd.read_csv(found.folder / "runs.csv")
    assert list(table.columns[:6]) == ["run", "controller", "seed", "links.range_m", "status", "error"]
    assert table["energy_total_j"].nunique() == 8
    for row in table.to_dict("records"):
        named = "urm" if row["controller"] == "urm" else f"{case / 'mine.py'}:Mine"
        overrides = [f"links.range_m={row['links.range_m']}"]
        alone = api.run(
            case / "world.toml", named, overrides=overrides, seed=row["seed"], out=tmp_path / row["run"]
        )
        expected = np.array(list(alone.metrics.values()), float)
        np.testing.assert_allclose([row[key] for key in alone.metrics], expected, rtol=1e-12)


def test_duckdb_finds_no_column_in_the_names_of_folders(finished):
    read = duckdb.sql(f"select * from '{finished[1].folder}/runs/*urm*/slots/*.parquet'")
    assert read.columns == list(pd.read_parquet(next(finished[1].folder.glob("runs/*urm*/slots"))))


def test_a_folder_with_the_earlier_names_of_runs_still_opens(copied):
    manifest = copied / "out" / "comparison.json"
    manifest.write_text(manifest.read_text().replace("range_m_", "range_m="))
    for run in list(copied.glob("out/runs/*")):
        run.rename(run.with_name(run.name.replace("range_m_", "range_m=")))
    assert list(analysis.summary(analysis.load(copied / "out"))["seeds"]) == [2, 2, 2, 2]


def test_a_comparison_shows_as_a_table_in_which_text_stays_text(finished):
    found = finished[1]
    assert "<table" in found._repr_html_() and "Mine" in found._repr_html_()
    page = replace(found, runs=found.runs.assign(status="failed", error="<script>"))._repr_html_()
    assert page.count("<td>&lt;script&gt;</td>") == 8 and "<script>" not in page


def test_analysis_reads_the_folder(finished):
    runs = analysis.load(finished[1].folder)
    assert not runs.notes
    assert list(analysis.summary(runs)["seeds"]) == [2, 2, 2, 2]


def test_two_jobs_give_the_same_metrics_with_one_thread_each(finished, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    two = compare_mine(finished[0], tmp_path, jobs=2)
    assert_same_metrics(two, finished[1])
    assert {pd.read_parquet(run / "slots")["threads"].max() for run in tmp_path.glob("runs/*Mine*")} == {1}


def test_namesakes_in_two_folders_each_import_the_files_beside_them(tmp_path):
    first, second = write_case(tmp_path / "first"), write_case(tmp_path / "second")
    (second / "beside.py").write_text("KEPT = 1.0")
    controllers = [f"{folder / 'mine.py'}:Mine" for folder in (first, second)]
    api.compare(first / "world.toml", controllers, jobs=1, out=tmp_path / "out", report=False)
    pieces = [len(pd.read_parquet(run / "pieces")) for run in sorted(tmp_path.glob("out/runs/*"))]
    assert pieces == [12 * 16, 12 * 4]


def test_an_object_is_copied_afresh_for_each_run(tmp_path):
    class Counting(SwarmController):
        def __init__(self, decisions):
            self.decisions = decisions

        def decide(self, seen):
            self.decisions += 1
            return np.eye(len(seen.task_bits))

        def notes(self):
            return {"decisions": self.decisions}

    controller = Counting(100)
    how = {"overrides": ["slots=2", "bounds=false"], "seeds": 2, "jobs": 1, "report": False}
    api.compare("six_uav", [controller, Counting(200)], out=tmp_path / "a", **how)
    counts = [list(pd.read_parquet(run / "slots")["decisions"]) for run in tmp_path.glob("a/runs/*")]
    assert sorted(counts) == [[101, 102]] * 2 + [[201, 202]] * 2
    assert list(analysis.summary(analysis.load(tmp_path / "a"))["seeds"]) == [2, 2]

    assert not api.compare(
        "six_uav", [controller, Counting(200)], out=tmp_path / "a", resume=True, **how
    ).failures
    with pytest.raises(InputError, match=r"the code of Counting, .* has changed"):
        api.compare("six_uav", [controller, Counting(300)], out=tmp_path / "a", resume=True, **how)

    controller.lock = threading.Lock()
    with pytest.raises(InputError, match="Counting cannot be sent to a worker"):
        api.compare("six_uav", controller, out=tmp_path / "b", **how)


def test_failed_runs_are_listed_and_do_not_stop_the_others(case):
    (case / "order-1").write_text("raise")
    (case / "order-2").write_text("crash")
    ended = subprocess.run(watched(case, "--jobs", "1"), capture_output=True, text=True)
    assert ended.returncode == 1
    assert statuses(case / "out") == ["failed", "failed", "complete"]
    assert 'raise ZeroDivisionError("as ordered")' in ended.stderr
    assert "0000-Watched-seed1: Watched, slot 3: raised ZeroDivisionError" in ended.stderr
    assert "0001-Watched-seed2: its worker died" in ended.stderr
    assert [seed for seed, _ in starts(case)] == [1, 2, 3, 2]


def test_a_controller_may_be_mended_while_none_of_its_runs_is_complete(case):
    (case / "beside.py").write_text("KEPT = 7")
    assert len(compare_mine(case, case / "out", jobs=1).failures) == 4
    (case / "beside.py").write_text("KEPT = 0.25")
    assert not compare_mine(case, case / "out", jobs=1, resume=True).failures
    assert statuses(case / "out") == ["complete"] * 8


def test_resuming_redoes_lost_and_damaged_runs_alone(finished, copied):
    lost, damaged, *kept = sorted(copied.glob("out/runs/*"))
    shutil.rmtree(lost)
    shutil.rmtree(damaged / "slots")
    before = [(run / "summary.json").read_bytes() for run in kept]  # they hold timings
    again = compare_mine(copied, copied / "out", jobs=1, resume=True)
    assert_same_metrics(again, finished[1])
    assert [(run / "summary.json").read_bytes() for run in kept] == before
    assert len(pd.read_parquet(damaged / "slots")) == 12


@pytest.mark.parametrize(
    ("arguments", "edit", "message"),
    [
        ({"resume": False}, None, "Go on with it with --resume"),
        ({"seeds": 3}, None, "it has the seeds 1, 2, not 1, 2, 3"),
        ({"controllers": "urm"}, None, "it has the controllers urm, Mine, not urm"),
        ({"vary": ["links.range_m=100,160"]}, None, "other values of links.range_m"),
        ({"overrides": ["slots=11"]}, None, "settings or traces are not the same"),
        ({}, ("tasks.csv", "1.5,2.5,3.5,4.5\n" * 20), "settings or traces are not the same"),
        ({}, ("beside.py", "KEPT = 0.4"), "the code of Mine, .* has changed"),
        ({}, ("out/comparison.json", "{"), "comparison.json is damaged"),
        ({}, ("out/comparison.json", '{"format": 99}'), "newer than"),
    ],
)
def test_another_comparisons_folder_is_refused_and_left_alone(copied, arguments, edit, message):
    if edit:
        (copied / edit[0]).write_text(edit[1])
    same = {"controllers": f"urm,{copied / 'mine.py'}:Mine", "vary": ["links.range_m=100,150"], "seeds": 2}
    before = {path: path.read_bytes() for path in copied.glob("out/**/*") if path.is_file()}
    with pytest.raises(InputError, match=message):
        api.compare(copied / "world.toml", **same | {"resume": True} | arguments, out=copied / "out")
    assert {path: path.read_bytes() for path in copied.glob("out/**/*") if path.is_file()} == before


def test_resuming_never_takes_over_a_folder_of_other_files(case):
    with pytest.raises(InputError, match="is not empty"):
        compare_mine(case, case, resume=True)


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@posix
@pytest.mark.parametrize(("how", "order"), [("SIGINT", "dawdle"), ("SIGKILL", "hang")])
def test_a_stopped_command_leaves_no_worker_and_resumes(case, how, order):
    (case / "order-2").write_text(order)
    with launch(watched(case, "--jobs", "1"), start_new_session=True) as command:
        try:
            until(lambda: list(case.glob("out/runs/*seed2/summary.json")))
            family = psutil.Process(command.pid).children(recursive=True)
            with pytest.raises(InputError, match="in use by another process"):
                compare_watched(case, resume=True)
        finally:
            (os.killpg if how == "SIGINT" else os.kill)(
                command.pid, getattr(signal, how)
            )  # as a terminal does
        errors = command.communicate(timeout=30)[1]
    assert starts(case)[-1][1] in [process.pid for process in family]
    until(lambda: not any(map(alive, family)), 15)
    if how == "SIGINT":
        assert command.returncode == 130
        assert "Traceback" not in errors
        assert statuses(case / "out") == ["complete", "interrupted", "missing"]
        [summary] = case.glob("out/runs/*seed2/summary.json")
        assert json.loads(summary.read_text())["status"] == "interrupted"

    (case / "order-2").unlink()
    compare_watched(case, jobs=1, resume=True)
    assert statuses(case / "out") == ["complete"] * 3
    assert [seed for seed, _ in starts(case)] == [1, 2, 2, 3]
