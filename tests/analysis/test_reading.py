import errno
import os
import shutil

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st

import analysis
from sim.analysis.reading.table import Table
from tests.analysis.folders import edit_summary, write_plan, write_swarm, write_table

DAMAGE = {
    "newer than 2": lambda run: edit_summary(run, format=3, status=["unknown"]),
    "not JSON": lambda run: (run / "summary.json").write_text("{"),
    "states no format": lambda run: (run / "summary.json").write_text("[]"),
    "cannot be read": lambda run: (run / "summary.json").unlink(),
    "damaged: seed": lambda run: edit_summary(run, seed="one"),
    "scenario.toml": lambda run: (run / "scenario.toml").write_text("= ="),
    "as Parquet": lambda run: (run / "pieces/part-00001.parquet").write_bytes(b"PAR1"),
    "3 of 4 slots": lambda run: (run / "slots/part-00003.parquet").unlink(),
    "uavs/ lacks": lambda run: (run / "uavs/part-00001.parquet").unlink(),
    "positions/ lacks": lambda run: shutil.rmtree(run / "positions"),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_result_is_refused_by_name_and_left_out_among_others(tmp_path, cause):
    write_swarm(tmp_path / "good", "lc")
    DAMAGE[cause](write_swarm(tmp_path / "spoilt", part_slots=1))
    with pytest.raises(analysis.AnalysisError, match=f"spoilt.*{cause}"):
        analysis.load(tmp_path / "spoilt")
    runs = analysis.load(tmp_path)
    assert [run.summary.label for run in runs] == ["lc"]
    assert cause in runs.notes[0]


def test_a_killed_run_is_interrupted_and_shown_by_itself(tmp_path):
    write_swarm(tmp_path, status="running", planned=100, warmup=1, latency=[9, 0.5, 2, 0.5])
    (tmp_path / "running.lock").touch()
    runs = analysis.load(tmp_path)
    row = analysis.summary(runs).iloc[0]
    assert "was interrupted after 4 of 100 slots" in runs.notes[0]
    assert row[["status", "energy_weighted_j", "latency_s"]].tolist() == ["interrupted", 30, 1]
    assert row["violation_rate"] == pytest.approx(1 / 3)


def test_a_run_whose_lock_is_held_is_still_running(tmp_path):
    write_swarm(tmp_path, status="running", planned=100)
    with FileLock(tmp_path / "running.lock"):
        assert "is still running, and has 4 of 100" in analysis.load(tmp_path).notes[0]


def test_a_reader_who_may_not_write_sees_that_a_run_is_live(tmp_path, monkeypatch):
    def read_only(path, flags, *more, open_file=os.open):
        if flags & (os.O_WRONLY | os.O_RDWR):
            raise OSError(errno.EROFS, "Read-only file system")
        return open_file(path, flags, *more)

    write_swarm(tmp_path, status="running", planned=100)
    with FileLock(tmp_path / "running.lock"), monkeypatch.context() as patch:
        patch.setattr(os, "open", read_only)
        assert [run.status for run in analysis.load(tmp_path)] == ["running"]


def test_a_run_whose_lock_cannot_be_tested_is_not_called_interrupted(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    lock = write_swarm(tmp_path, status="running", planned=100) / "running.lock"
    lock.write_text("the writer could not lock")
    assert [run.status for run in analysis.load(tmp_path)] == ["running or killed"]
    lock.write_text("")
    monkeypatch.setattr("fcntl.flock", refuse)
    assert "is still running, unless it was killed" in analysis.load(tmp_path).notes[0]


def test_a_comparison_says_what_is_missing_and_averages_only_complete_runs(tmp_path):
    write_plan(tmp_path, [(f"urm-{seed}", "urm", seed, {}) for seed in (1, 2, 3)])
    write_swarm(tmp_path / "runs/urm-1")
    edit_summary(
        write_swarm(tmp_path / "runs/urm-2", seed=2, energy=[999], status="failed", planned=4), error="Boom"
    )
    runs = analysis.load(tmp_path)
    assert analysis.summary(runs)[["seeds", "energy_weighted_j"]].values.tolist() == [[1, 25]]
    assert "missing 1 of its 3 planned runs: urm-3." in runs.notes[0]
    assert "failed after 1 of 4 slots (Boom). It is left out." in runs.notes[1]


def test_different_worlds_are_never_averaged_and_come_in_numeric_order(tmp_path):
    for seed, range_m in enumerate([100, 20, 100]):
        write_swarm(tmp_path / str(seed), seed=seed, energy=[seed], settings={"links": {"range_m": range_m}})
    table = analysis.summary(analysis.load(tmp_path))
    assert table[["world", "links.range_m", "seeds"]].values.tolist() == [
        ["pair, links.range_m=20", 20, 1],
        ["pair, links.range_m=100", 100, 2],
    ]


def test_an_option_parts_only_its_own_controller(tmp_path):
    plan = []
    for label in ("ppo", "urm"):
        for rate in (0.1, 0.01):
            plan.append((f"{label}{rate}", label, 1, {"controllers.ppo.rate": rate}))
            settings, energy = {"controllers": {"ppo": {"rate": rate}}}, [rate if label == "ppo" else 1]
            write_swarm(tmp_path / f"runs/{label}{rate}", label, settings=settings, energy=energy)
    write_plan(tmp_path, plan)
    runs = analysis.load(tmp_path)
    table = analysis.summary(runs, "urm")
    assert table["name"].tolist() == ["ppo, rate=0.1", "ppo, rate=0.01", "urm"]
    assert (table["pairs"].tolist(), runs.notes) == ([1, 1, 1], ())
    with pytest.raises(analysis.AnalysisError, match="ambiguous"):
        analysis.summary(runs, "ppo")


def test_a_copy_of_a_run_is_not_a_second_seed(tmp_path):
    runs = analysis.load(write_swarm(tmp_path / "a"), write_swarm(tmp_path / "b"))
    assert len(runs) == 1
    assert "counted once" in runs.notes[0]


def test_traces_of_one_name_but_other_contents_are_other_worlds(tmp_path):
    for seed in (1, 2):
        (write_swarm(tmp_path / str(seed), seed=seed) / "traces").mkdir()
        (tmp_path / f"{seed}/traces/tasks.csv").write_text(str(seed))
    assert len(analysis.load(tmp_path).worlds) == 2


@pytest.fixture(scope="module")
def changes(tmp_path_factory):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"slot": np.sort(rng.integers(0, 40, 90)), "node": rng.integers(0, 4, 90)})
    rows["value"] = np.arange(90.0)
    folder = tmp_path_factory.mktemp("table")
    write_table(folder, rows, part_slots=7)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "sim.analysis.reading.table.BLOCK_ROWS", 11
        )  # so that blocks, parts and slots all straddle
        yield rows, Table(folder.glob("*"))


@given(slots=st.builds(range, st.integers(0, 45), st.integers(0, 45), st.integers(1, 9)))
def test_a_table_in_parts_reads_like_the_whole(changes, slots):
    rows, table = changes
    expected = rows[rows["slot"].isin(slots)]
    np.testing.assert_equal(
        table.floats(["value", "absent"], slots), [expected["value"], [np.nan] * len(expected)]
    )
    assert table.read(["value"], slots)["value"].tolist() == expected["value"].tolist()
    assert table.sums(["value"], ["node"], slots)["value"].to_dict() == dict(
        expected.groupby("node")["value"].sum()
    )
    for slot, state in zip(slots, table.states(["node"], ["value"], slots), strict=True):
        latest = {row.node: row.value for row in rows.itertuples() if row.slot <= slot}
        assert dict(zip(state["node"], state["value"], strict=True)) == latest
