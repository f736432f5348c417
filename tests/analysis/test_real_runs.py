"""The simulator's own folders, from end to end."""

import matplotlib.figure
import pandas as pd
import pytest

import analysis
from sim.api import run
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
