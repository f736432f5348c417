import ctypes
import json
import textwrap
import tomllib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import analysis
from sim import api
from sim.control import Options, SwarmController
from sim.errors import InputError, RunError, UserCodeError
from sim.plugins.choice import choose
from sim.results import recorder
from sim.scenario import load
from tests.worlds import pair, task_trace

OWN = textwrap.dedent("""
    import numpy as np
    from sim.control import SwarmController

    class First(SwarmController):
        def decide(self, seen):
            return [[1, 0], [1, 0]]
""")


def same_tables(one, other):
    names = {part.parent.name for result in (one, other) for part in result.folder.glob("*/*.parquet")}
    assert {"slots", "uavs", "positions"} <= names
    for name in names:
        pd.testing.assert_frame_equal(one.table(name), other.table(name), check_exact=True)


def test_metrics_of_a_run_worked_by_hand(tmp_path):
    trace = task_trace(tmp_path, [[9, 9], [2, 2], [0, 0], [4, 4], [6, 0]])
    world = pair(queueing="none", warmup_fraction=0.2, tasks={"latency_limit_s": 3.7})
    found = api.run(world, "lc", overrides=trace, out=tmp_path / "run").metrics
    expected = {
        "energy_weighted_j": (2 + 0 + 4 + 6) / 4,
        "energy_total_j": (4 + 0 + 8 + 6) / 4,
        "latency_s": 4,
        "latency_p50_s": 4,
        "violations": 2,
        "slots_judged": 3,
        "unavoidable_violations": 0,  # the least latency is 0.6 s for each Mbit of a task
        "lost_share": 0,
        "completed_bps": 18e6 / 40,
        "joules_per_bit": 1e-6,
        "energy_gap": None,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_two_tier_metrics_agree_with_the_tables(tmp_path):
    result = api.run(
        "patrol", "urm", overrides=["slots=60", "events=[{at_s=30.1, kind='uav_fails', uav=1}]"], out=tmp_path
    )
    devices, pieces, uavs, slots = (
        result.table(name).query("slot >= 12") for name in ("devices", "pieces", "uavs", "slots")
    )
    by_device, done = devices.groupby("device").bits.sum(), pieces.query("outcome == 'done'").bits.sum()
    in_time = result.table("pieces").query("12 < finished_s <= 60")
    completed = in_time.bits.sum() + (devices.bits - devices.uploaded_bits).sum()
    spent_j = result.table("pieces").query("finished_s > 12 or lost_s > 12").energy_j.sum() + uavs.wpt_j.sum()
    expected = {
        "fairness": by_device.mean() ** 2 / (by_device**2).mean(),
        "rate_bps": (devices.weight * devices.bits).sum() / 48,
        "rate_ratio": (slots.rate_bps / slots.rate_bound_bps).mean(),
        "lost_share": 1 - done / pieces.bits.sum(),
        "completed_bps": completed / 48,
        "joules_per_bit": spent_j / completed,
        "pending_bits": devices.query("slot == 59").uploaded_bits.sum(),
        "upload_share": 1,
    }
    assert expected["lost_share"] > 0
    assert {name: result.metrics[name] for name in expected} == pytest.approx(expected)


def test_the_stored_scenario_gives_the_same_tables_without_its_trace(tmp_path):
    trace = task_trace(tmp_path, np.random.default_rng(0).random((30, 6)))
    first = api.run("patrol", "optimal+lyapunov", overrides=trace, seed=7, out=tmp_path / "first")
    (tmp_path / "tasks.npy").unlink()
    same_tables(first, api.run(first.folder / "scenario.toml", out=tmp_path / "again"))


def test_results_do_not_depend_on_where_parts_are_cut(tmp_path, monkeypatch):
    whole = api.run("patrol", "urm", overrides=["slots=40"], out=tmp_path / "whole")
    monkeypatch.setattr(recorder, "PART_S", 0.0)
    cut = api.run("patrol", "urm", overrides=["slots=40"], out=tmp_path / "cut")
    assert len(list(cut.folder.glob("slots/*"))) > 10
    same_tables(whole, cut)
    assert whole.metrics == cut.metrics


def test_a_longer_run_extends_a_shorter_one(tmp_path):
    short, long = (
        api.run("two_tier", "urm", overrides=[f"slots={n}"], out=tmp_path / str(n)) for n in (5, 9)
    )
    pd.testing.assert_frame_equal(short.table("devices"), long.table("devices").query("slot < 5"))


def test_an_infeasible_slot_has_no_bound(tmp_path):
    trace = [*task_trace(tmp_path, [[1, 1], [9, 9]]), "tasks.latency_limit_s=2", "queueing=none"]
    result = api.run(pair(), "optimal", overrides=trace, out=tmp_path / "run")
    assert list(result.table("slots").energy_bound_j.isna()) == [False, True]
    assert result.metrics["violations"] == result.metrics["unavoidable_violations"] == 1


def test_a_folder_that_holds_anything_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="not empty"):
        api.run(pair(), out=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_runs_started_at_once_never_share_a_folder(tmp_path, monkeypatch):
    def attempt(out):
        try:
            return api.run(pair(slots=50), out=out).folder
        except InputError:
            return None

    monkeypatch.chdir(tmp_path)
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(attempt, [None] * 4)) - {None}) == 4
        assert len(list(filter(None, pool.map(attempt, ["same"] * 4)))) == 1


def test_an_overloaded_swarm_is_told_so(tmp_path):
    with pytest.warns(UserWarning, match="bring 4 Mbit/s, and its CPUs and links can take 2"):
        api.run(pair(slot_s=2.0), out=tmp_path)


@pytest.mark.parametrize(
    ("named", "cell", "swarm"),
    [
        ("lc", "lc", "lc"),
        ("URM", "greedy", "urm"),
        ("urm+co", "co", "urm"),
        ("lc+urm", "lc", "urm"),
        (["lc", "co"], "co", "lc"),
        ("optimal+lc", "optimal", "lc"),
        ("swarm=optimal+cell=lc", "lc", "optimal"),
        ("swarm=lc", "greedy", "lc"),
    ],
)
def test_names_find_their_tiers(named, cell, swarm):
    assert [choice.name for choice in choose(load("two_tier"), named).values()] == [cell, swarm]


@pytest.mark.parametrize(
    ("named", "override", "message"),
    [
        ("drcom", "seed=1", "no cell tier. These fit: maddpg, ddpg"),
        ("madpg", "seed=1", "Did you mean maddpg"),
        ("cell=lc", "seed=1", "names the tier cell, which this scenario does not have"),
        ((), "controllers.swarn=urm", "Did you mean swarm"),
        ("urm+pso", "seed=1", "would both decide"),
        ("nowhere.py:A", "seed=1", "no controller file"),
        ("nowhere:A", "seed=1", "no module nowhere"),
        ("json:JSONDecoder", "seed=1", "not a subclass"),
        ((), "controllers.swarm=own.py:First", "may only be a name"),
        ("urm", "controllers.pso.particle=3", "Did you mean particles"),
        ("urm", "controllers.madpg.updates=3", "Did you mean maddpg"),
    ],
)
def test_a_wrong_controller_is_refused(named, override, message):
    with pytest.raises(InputError, match=message):
        choose(load("six_uav", [override]), named)


@pytest.mark.parametrize("named", ["{folder}/own_first.py:First", "own_first:First", "plugged"])
def test_a_users_controller_comes_from_a_file_a_module_or_an_entry_point(tmp_path, monkeypatch, named):
    folder = tmp_path / "c++ é"
    (folder / "own-1.dist-info").mkdir(parents=True)
    (folder / "own_first.py").write_text(OWN)
    (folder / "own-1.dist-info" / "METADATA").write_text("Name: own\nVersion: 1\n")
    (folder / "own-1.dist-info" / "entry_points.txt").write_text(
        "[uav_mec_sim.controllers]\nplugged = own_first:First\n"
    )
    monkeypatch.syspath_prepend(folder)
    result = api.run(pair(), named.format(folder=folder), out=tmp_path / "run")
    assert list(result.table("pieces").target) == [0, 0]
    assert len(result.summary["hashes"]["swarm_file"]) == 64


class KeepOptions(Options):
    share: float = 1.0


class Keep(SwarmController):
    options_type = KeepOptions

    def start(self):
        self.latencies_s = []

    def decide(self, seen):
        return np.where(np.eye(2), self.options.share, 1 - self.options.share)

    def review(self, outcome):
        self.latencies_s.append(outcome.latency_s)

    def notes(self):
        return {"reviewed": len(self.latencies_s)}


def test_an_object_gets_its_options_and_outcomes_and_adds_columns(tmp_path):
    keep = Keep()
    result = api.run(pair(slots=2, controllers={"keep": {"share": 0.0}}), keep, out=tmp_path)
    assert keep.latencies_s == pytest.approx([6, 6])
    assert list(result.table("slots").reviewed) == [0, 1]
    assert tomllib.loads((tmp_path / "scenario.toml").read_text())["controllers"]["keep"] == {"share": 0.0}


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        (lambda: 1 / 0, UserCodeError, "Faulty, slot 3: raised ZeroDivisionError"),
        (lambda: np.ones((2, 2)), RunError, "Faulty, slot 3: UAV 0's shares sum to 2"),
    ],
)
def test_a_fault_keeps_the_slots_before_it_and_says_why(tmp_path, fault, error, message):
    class Faulty(SwarmController):
        def decide(self, seen):
            return np.eye(2) if seen.slot < 3 else fault()

    with pytest.raises(error, match=message):
        api.run(pair(slots=9), Faulty, out=tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["status"] == "failed" and summary["error"].startswith(message)
    assert summary["slots_recorded"] == len(pd.read_parquet(tmp_path / "slots")) == 3


def test_writing_past_the_read_only_flag_does_not_reach_the_world(tmp_path):
    class Scribbler(SwarmController):
        def decide(self, seen):
            for array in (seen.task_bits, seen.cpu_j_per_bit, self.scenario.uavs.cpu_j_per_bit):
                ctypes.memset(array.ctypes.data, 0, array.nbytes)  # as an in-place torch operation would
            return np.eye(2)

    assert api.run(pair(slots=2), Scribbler, out=tmp_path).metrics["energy_total_j"] == pytest.approx(8)


class Urm(SwarmController):
    """A namesake of a built-in controller."""

    def __init__(self, kept=1.0):
        self.kept = kept

    def decide(self, seen):
        return np.where(np.eye(2), self.kept, 1 - self.kept)


def test_a_stored_scenario_does_not_swap_a_users_class_for_its_namesake(tmp_path):
    first = api.run(pair(), Urm, out=tmp_path / "first")
    with pytest.raises(InputError, match="Give that class again"):
        api.run(first.folder / "scenario.toml", out=tmp_path / "again")
    same_tables(first, api.run(first.folder / "scenario.toml", Urm, out=tmp_path / "again"))


def test_objects_that_differ_are_never_averaged(tmp_path):
    altered = Urm(1.0)
    altered.kept = 0.5
    for number, (seed, controller) in enumerate(((1, Urm(1.0)), (2, Urm(0.0)), (1, altered), (3, Urm(1.0)))):
        api.run(pair(), controller, seed=seed, out=tmp_path / str(number))
    assert sorted(analysis.summary(analysis.load(tmp_path)).latency_s) == pytest.approx([3, 4, 6])


def test_an_edit_to_an_imported_file_changes_the_hashes(tmp_path):
    (tmp_path / "own.py").write_text("import own_constants\n" + OWN)
    hashes = []
    for value in (1, 2):
        (tmp_path / "own_constants.py").write_text(f"K = {value}")
        hashes.append(
            api.run(pair(), f"{tmp_path / 'own.py'}:First", out=tmp_path / str(value)).summary["hashes"]
        )
    assert hashes[0] != hashes[1] and hashes[0]["swarm_file"] == hashes[1]["swarm_file"]
