"""The simulator's own folders, from end to end."""

import matplotlib.figure
import numpy as np
import pandas as pd
import pytest

import analysis
from sim import api
from sim.api import run
from sim.control import SwarmController
from sim.control.swarm_view import SwarmView
from sim.control.training import TrainedLearner
from tests.analysis.layout import layout_faults

CHANGING = [
    *("slots=60", "warmup_fraction=0.1", "uavs.battery_j=1e5", "uavs.cpu_ghz=0.3"),
    "events=[{at_s=20.5, kind='uav_fails', uav=1}]",
]


@pytest.fixture(scope="module")
def changing(tmp_path_factory):
    folder = tmp_path_factory.mktemp("changing")
    for name in ("greedy+urm", "lc"):
        run("patrol", [name], overrides=CHANGING, out=folder / name)
    return folder


@pytest.fixture(scope="module")
def figures(changing):
    return analysis.draw(analysis.load(changing))


def test_a_changing_world_gets_its_figures(figures):
    assert {"rate-ratio", "graph", "energy-with-flight", "batteries", "backlog", "losses"} <= set(figures)


def test_no_text_overlaps_or_is_cut_off_and_no_panel_is_empty(figures):
    assert {name: layout_faults(figure) for name, figure in figures.items()} == {name: [] for name in figures}


def test_the_layout_check_finds_each_kind_of_fault():
    figure = matplotlib.figure.Figure()
    figure.add_subplot()
    for x in (0.5, 0.5, 0.99):
        figure.text(x, 0.5, "some words")
    assert len(layout_faults(figure)) == 3


def test_energy_by_cause_adds_up_to_the_runs_metrics(changing, figures):
    row = analysis.summary(analysis.load(changing)).iloc[0]
    drawn = sum(bar.get_height() for bar in figures["energy-with-flight"].axes[0].patches)
    assert drawn == pytest.approx(row[["energy_total_j", "energy_wpt_j", "energy_flight_j"]].sum())


def test_a_swarm_without_tasks_has_no_common_slots(changing):
    assert not pd.read_parquet(changing / "lc/slots")["task_bits"].any()
    assert analysis.common_slots(analysis.load(changing))["common_slots"].tolist() == [0, 0]


def test_the_queueing_mode_can_be_varied(tmp_path):
    for mode in ("fifo", "none"):
        run("eight_uav", ["urm"], overrides=["slots=50", f"queueing={mode}"], out=tmp_path / mode)
    table = analysis.summary(analysis.load(tmp_path)).set_index("queueing")
    expected = {
        mode: pd.read_parquet(tmp_path / mode / "slots")["latency_s"].mean() for mode in ("fifo", "none")
    }
    assert table["latency_s"].to_dict() == pytest.approx(expected)


@pytest.fixture(scope="module")
def users(tmp_path_factory):
    folder = tmp_path_factory.mktemp("users")
    for name in ("co", "lc"):
        for count in (4, 8):
            overrides = {"slots": 5, "users.count": count, "bounds": False}
            run(
                "hotspots",
                [f"users={name}", "flight=hover"],
                overrides=overrides,
                out=folder / f"{name}{count}",
            )
    return folder


def test_users_are_ranked_by_cost_and_drawn_over_their_number_under_the_names_that_were_given(users):
    cost_s = {path.name: pd.read_parquet(path / "tasks")["cost_s"].mean() for path in users.iterdir()}
    runs = analysis.load(users)
    savings = analysis.summary(runs, "users=lc").set_index(["controller", "users.count"])["cost_saving"]
    assert savings["co+hover", 8] == pytest.approx(1 - cost_s["co8"] / cost_s["lc8"])
    assert "lowest cost" in runs._repr_html_()
    figure = analysis.plot(runs, "cost_s", names={"lc": "Local"}, controllers=["lc", "co"])
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["Local", "co"]
    assert figure.axes[0].lines[1].get_ydata() == pytest.approx([cost_s["co4"], cost_s["co8"]])


def test_users_tasks_get_their_figures(users):
    figures = analysis.draw(analysis.load(users / "co8", users / "lc8"))
    assert {name: layout_faults(figure) for name, figure in figures.items()} == {name: [] for name in figures}
    tasks = pd.read_parquet(users / "co8/tasks")
    slowest, deadline = (line.get_xdata()[-1] for line in figures["task-latency"].axes[0].lines[::2])
    assert (slowest, deadline) == (tasks["latency_s"].max(), 1)
    uploads = [axes.collections[1].get_segments() for axes in figures["offloading"].axes]
    uavs_x = {0: 450, 1: 500, 2: 550}
    assert [upload[1][0] for upload in uploads[0]] == tasks["access"][-8:].map(uavs_x).tolist()
    assert uploads[1] == []
    assert [axes.get_title() for axes in figures["energy-by-uav"].axes] == ["co+hover"]


class Drift(TrainedLearner, SwarmController):
    """A user's own learner, whose every update moves its split towards the first UAV."""

    view_type = SwarmView
    lean = 0.0

    def act(self, observation):
        shares = np.ones((len(next(iter(observation.values()))), *self.view.action_shape))
        shares[..., 0] += self.lean
        return shares / shares.sum(axis=-1, keepdims=True)

    def explore(self, observation, noise, step):
        return self.act(observation)

    def learn(self, rollout, step):
        self.lean += 1

    def weights(self):
        return {"lean": np.array(self.lean)}

    def load(self, weights):
        self.lean = float(weights["lean"])


def test_a_users_own_learner_is_in_the_convergence_figure(tmp_path):
    result = run("eight_uav", Drift, overrides={"slots": 5, "controllers.drift.updates": 3}, out=tmp_path)
    figure = analysis.plot(analysis.load(result), "reward", "training")
    curve = result.table("learning")[["slots_seen", "reward"]]
    assert curve["reward"].nunique() > 1
    assert figure.axes[0].lines[0].get_xydata().tolist() == curve.values.tolist()


def test_starving_the_swarm_saves_only_what_it_saves_per_bit(tmp_path):
    overrides = {"slots": 30, "bounds": False}
    fed, starved = (
        run("two_tier", [f"{cell}+urm"], overrides=overrides, out=tmp_path / cell)
        for cell in ("greedy", "lc")
    )
    slots = [result.table("slots").sum() for result in (fed, starved)]
    per_bit = [(sums["energy_total_j"] + sums["energy_wpt_j"]) / sums["completed_bits"] for sums in slots]
    row = analysis.summary(analysis.load(fed, starved), "greedy").iloc[1]
    assert slots[1]["energy_total_j"] < slots[0]["energy_total_j"] / 4
    assert row[["saving_per", "total_saving"]].tolist() == ["bit", pytest.approx(1 - per_bit[1] / per_bit[0])]


def test_the_slots_of_a_dead_fleet_are_not_common(tmp_path):
    overrides = {"slots": 30, "warmup_fraction": 0, "uavs.battery_j": 1500, "events": [], "bounds": False}
    result = run("patrol", ["greedy+urm"], overrides=overrides, out=tmp_path)
    lived = result.table("uavs").groupby("slot")["alive"].any().sum()
    row = analysis.common_slots(analysis.load(result)).iloc[0]
    assert 0 < row["common_slots"] <= lived < 15
    assert row["violation_rate"] >= 0.5


@pytest.mark.parametrize(("deadline_s", "lost"), [(0.6, 50), (0.3, 100)])
def test_lost_tasks_are_never_drawn_as_done(tmp_path, deadline_s, lost):
    # Alone, one user takes 0.5 s for its task, and the other 1 s.
    tasks = {"size_mbit": 1.0, "cycles_per_bit": 1000, "deadline_s": deadline_s, "drop_late": True}
    world = {
        "slots": 3,
        "slot_s": 2,
        "area_m": [[0, 9], [0, 9]],
        "users": {"count": 2, "cpu_ghz": [2, 1], "tasks": tasks},
    }
    figure = analysis.draw(analysis.load(api.run(world, "lc", out=tmp_path)))["task-latency"]
    latency_s, share = figure.axes[0].lines[0].get_data()
    assert share[np.isfinite(latency_s)].max(initial=0) == 100 - lost
    assert figure.legends[0].get_texts()[0].get_text() == f"lc, {lost} % of tasks lost"
