import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import analysis
from sim.analysis.tables.intervals import estimate
from sim.analysis.tables.overview import summary_sections
from sim.analysis.tables.section import number
from tests.analysis.folders import write_swarm

URM = [100.0, 112.0, 95.0, 131.0, 104.0]
OURS = [80.0, 95.0, 71.0, 110.0, 90.0]


@pytest.fixture(scope="module")
def five_seeds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeds")
    for label, energies in {"urm": URM, "ours": OURS}.items():
        for seed, energy in enumerate(energies):
            write_swarm(folder / f"{label}-{seed}", label, seed=seed, energy=[energy], latency=energy / 200)
    return analysis.load(folder)


def interval(row, name):
    return pytest.approx((row[name] - row[f"{name}_ci"], row[name] + row[f"{name}_ci"]))


def test_means_and_intervals_agree_with_scipy(five_seeds):
    row = analysis.summary(five_seeds).set_index("controller").loc["urm"]
    assert row["seeds"] == 5
    assert tuple(stats.ttest_1samp(URM, 0).confidence_interval()) == interval(row, "energy_weighted_j")


def test_differences_are_paired_by_seed(five_seeds):
    row = analysis.summary(five_seeds, "urm").set_index("controller").loc["ours"]
    savings = 1 - np.divide(OURS, URM)
    assert tuple(stats.ttest_rel(OURS, URM).confidence_interval()) == interval(row, "energy_weighted_j_diff")
    assert tuple(stats.ttest_1samp(savings, 0).confidence_interval()) == interval(row, "weighted_saving")


@given(st.lists(st.integers(-(10**6), 10**6), min_size=2, max_size=30, unique=True))
def test_any_sample_has_scipys_interval(sample):
    mean, ci = estimate(sample)
    expected = stats.t.interval(0.95, len(sample) - 1, np.mean(sample), stats.sem(sample))
    assert (mean - ci, mean + ci) == pytest.approx(expected, abs=1e-6)


def test_one_seed_gives_no_interval(tmp_path):
    runs = analysis.load(write_swarm(tmp_path))
    row = analysis.summary(runs).iloc[0]
    assert row["energy_weighted_j"] == 25
    assert math.isnan(row["energy_weighted_j_ci"])
    assert summary_sections(runs)[0].rows == [["urm", "1", "25", "50", "0"]]


def test_an_undefined_seed_gives_no_mean():
    assert math.isnan(estimate([1.0, math.nan, 3.0]).mean)


def test_only_shared_seeds_are_paired(tmp_path):
    for label, seed, energy in [("urm", 1, 10), ("urm", 2, 20), ("ours", 2, 15), ("ours", 3, 99)]:
        write_swarm(tmp_path / f"{label}{seed}", label, seed=seed, energy=[energy])
    row = analysis.summary(analysis.load(tmp_path), "urm").set_index("controller").loc["ours"]
    assert (row["pairs"], row["energy_weighted_j_diff"], row["weighted_saving"]) == (1, -5, 0.25)


def test_an_unknown_baseline_is_refused_with_the_choices(five_seeds):
    with pytest.raises(analysis.AnalysisError, match=r"pso.*Choose from: ours; urm"):
        analysis.summary(five_seeds, "pso")


def test_no_table_shows_energy_without_violations_or_latency_without_losses(five_seeds):
    tables = [" ".join(section.headings).lower() for section in summary_sections(five_seeds, "urm")]
    with_energy = [headings for headings in tables if "energy" in headings or "saving" in headings]
    with_latency = [headings for headings in tables if "latency" in headings]
    assert (len(with_energy), len(with_latency)) == (4, 2)
    assert all("violations" in headings for headings in with_energy)
    assert all("lost bits" in headings for headings in with_latency)


def test_common_slots_are_those_that_all_met_after_the_warmup(tmp_path):
    write_swarm(tmp_path / "a", "a", energy=[1, 10, 20, 30, 40], latency=[0.5, 2, 0.5, 0.5, 0.5], warmup=1)
    write_swarm(tmp_path / "b", "b", energy=[1, 5, 10, 15, 26], latency=[0.5, 0.5, 0.5, 2, 0.5], warmup=1)
    table = analysis.common_slots(analysis.load(tmp_path), "a").set_index("controller")
    assert table["energy_weighted_j"].to_dict() == {"a": 30, "b": 18}
    assert table.loc["b", ["common_slots", "measured_slots", "violation_rate"]].tolist() == [2, 4, 0.25]
    assert table.loc["b", "weighted_saving"] == pytest.approx(0.4)


def test_a_controller_that_is_nearly_always_late_does_not_empty_the_common_slots(tmp_path):
    write_swarm(tmp_path / "a", "urm", energy=range(40))
    write_swarm(tmp_path / "b", "lc", energy=range(40), latency=[0.5] + [2] * 39)
    runs = analysis.load(tmp_path)
    table = analysis.common_slots(runs).set_index("controller")
    assert table["included"].to_dict() == {"urm": True, "lc": False}
    assert table.loc["urm", ["common_slots", "energy_weighted_j"]].tolist() == [40, 19.5]
    assert "nearly always late or without work: lc." in summary_sections(runs)[-1].sentence


def test_common_slots_are_none_when_all_are_always_late(tmp_path):
    for label in "ab":
        write_swarm(tmp_path / label, label, latency=2)
    assert summary_sections(analysis.load(tmp_path), "a")[-1].rows == [[n, "0 of 4", "100"] for n in "ab"]


@given(st.floats(allow_nan=False, allow_infinity=False, min_value=-1e15, max_value=1e15))
def test_a_printed_number_is_close_and_never_turns_into_zero(value):
    assert float(number(value)) == pytest.approx(value, rel=5e-4 if abs(value) >= 1e-4 else 5e-2, abs=0)
