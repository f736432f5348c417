"""Doing less work, or dying, must never pass for saving energy."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
from sim.analysis.tables.overview import summary_sections
from tests.analysis.folders import write_swarm


def ours(folder, table=analysis.summary):
    return table(analysis.load(folder), "urm").set_index("controller").loc["ours"]


def sections(folder):
    found = summary_sections(analysis.load(folder), "urm")
    return {section.title.partition(" over")[0]: section for section in found}


@pytest.fixture(scope="module")
def starved(tmp_path_factory):
    """A fifth of the energy for a quarter of the bits, and half the WPT."""
    folder = tmp_path_factory.mktemp("starved")
    write_swarm(folder / "a", "urm", energy=[50, 50], task_bits=4e6, wpt_j=20.0)
    write_swarm(folder / "b", "ours", energy=[10, 10], task_bits=1e6, wpt_j=10.0)
    return folder


@pytest.mark.parametrize("table", [analysis.summary, analysis.common_slots])
def test_different_work_is_compared_per_bit_with_wpt(starved, table):
    row = ours(starved, table)
    assert (row["saving_per"], row["completed_bps"]) == ("bit", 1e5)
    assert row["total_saving"] == pytest.approx(1 - (20 + 10) / ((100 + 20) / 4))
    assert row["weighted_saving"] == pytest.approx(1 - (10 + 10 / 2) / ((50 + 20 / 2) / 4))


def test_tables_say_which_savings_are_per_bit_and_show_the_work(starved):
    savings = sections(starved)["Savings against urm"]
    assert savings.table[["Saving per", "Completed (Mbit/s)"]].map(str).values.tolist() == [
        ["slot", "0.4"],
        ["bit", "0.1"],
    ]
    for section in sections(starved).values():
        headings = " ".join(section.headings)
        assert "Completed" in headings or "Energy spent" not in headings


def test_the_same_work_is_compared_per_slot_without_wpt(tmp_path):
    write_swarm(tmp_path / "a", "urm", energy=[50], wpt_j=20.0)
    write_swarm(tmp_path / "b", "ours", energy=[10], wpt_j=20.0, metrics={"completed_bps": 3.99e5})
    assert ours(tmp_path)[["saving_per", "total_saving"]].tolist() == ["slot", pytest.approx(0.8)]
    assert "per slot" in sections(tmp_path)["Savings against urm"].sentence


@pytest.mark.parametrize(
    "difference",
    [
        {"wpt_j": 40.0},
        {"metrics": {"completed_bps": 3e5}},
        {"metrics": {"uav_down_s": 9.0}},
        {"task_bits": 1e6, "metrics": {"completed_bps": 4e5}},  # the devices did the rest
    ],
)
def test_any_difference_in_work_or_downtime_makes_a_saving_per_bit(tmp_path, difference):
    usual = {"wpt_j": 20.0, "metrics": {"uav_down_s": 2.0}}
    write_swarm(tmp_path / "a", "urm", **usual)
    write_swarm(tmp_path / "b", "ours", **usual | difference)
    assert ours(tmp_path)["saving_per"] == ours(tmp_path, analysis.common_slots)["saving_per"] == "bit"


@settings(max_examples=10)
@given(share=st.floats(0.01, 0.98))
def test_doing_a_share_of_the_work_at_the_same_price_saves_nothing(tmp_path_factory, share):
    folder = tmp_path_factory.mktemp("share")
    write_swarm(folder / "a", "urm", energy=[50])
    write_swarm(folder / "b", "ours", energy=[50 * share], task_bits=4e6 * share)
    assert ours(folder)[["weighted_saving", "total_saving"]].tolist() == pytest.approx([0, 0], abs=1e-12)


def test_a_dead_fleets_slots_are_not_common_and_its_downtime_is_shown(tmp_path):
    write_swarm(tmp_path / "a", "urm", energy=[10, 10, 10, 10], metrics={"uav_down_s": 0})
    # As in format 1, the dead slots are not marked as violations.
    dead = {"task_bits": [4e6, 4e6, 0, 0], "metrics": {"uav_down_s": 20}}
    write_swarm(tmp_path / "b", "ours", energy=[12, 12, 0, 0], **dead)
    row = ours(tmp_path, analysis.common_slots)
    assert row[["common_slots", "energy_weighted_j"]].tolist() == [2, 12]
    assert row["total_saving"] == ours(tmp_path)["total_saving"] == pytest.approx(-0.2)
    for title in ("Savings against urm", "Energy", "Work"):
        assert sections(tmp_path)[title].table["Down (s)"].map(str).tolist() == ["0", "20"]


def test_a_controller_without_work_is_set_aside(tmp_path):
    write_swarm(tmp_path / "a", "urm")
    write_swarm(tmp_path / "b", "ours", energy=[0] * 4, task_bits=0.0)
    row = ours(tmp_path, analysis.common_slots)
    assert (row["included"], row["common_slots"]) == (False, 4)
