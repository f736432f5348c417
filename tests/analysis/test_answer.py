"""What a summary opens with, and how its numbers are rounded."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import analysis
from sim.analysis.reading.definitions import Definition
from sim.analysis.tables.answer import answers
from sim.analysis.tables.rounding import rounded, with_interval
from tests.analysis.folders import write_swarm


def write(folder, energies, **more):
    """Each controller's energy by seed. The folders are numbered, so that the controllers keep their order."""
    for place, (label, by_seed) in enumerate(energies.items()):
        for seed, energy in enumerate(by_seed):
            write_swarm(
                folder / f"{place}-{seed}", label, seed=seed, energy=[energy] * 4, **more.get(label, {})
            )
    return folder


def answer(folder, baseline=None):
    (found,) = answers(analysis.load(folder), baseline)
    return found


def test_the_margin_is_paired_with_the_first_controller_where_the_means_overlap(tmp_path):
    # Savings of 24, 25 and 26 % have a standard error of 1 / √3, and t is 4.30.
    verdicts, section = answer(write(tmp_path, {"urm": [100, 200, 300], "ours": [76, 150, 222]}))
    assert verdicts == [
        "ours has the lowest weighted energy: 25.0 ± 2.5 % below urm, paired over 3 seeds. "
        "Violations: 0 % of slots for both."
    ]
    assert dict(zip(section.headings, section.rows[1], strict=True)) == {
        **{"Controller": "ours", "Seeds": "3", "Weighted energy (J/slot)": "149 ± 181"},
        **{
            "Saving on urm (%)": "25.0 ± 2.5",
            "Violations (% of slots)": "0",
            "Median decision time (ms)": "2",
        },
    }
    assert "4 slots of 10 s, with no warm-up" in section.sentence


def test_a_baseline_that_wins_is_set_against_the_next_best(tmp_path):
    (verdict,), _ = answer(write(tmp_path, {"a": [400], "b": [200], "c": [100]}), "c")
    assert verdict.startswith("c has the lowest weighted energy: 50 % below b, on one seed")


def test_a_lead_within_the_noise_is_called_so(tmp_path):
    (verdict,), _ = answer(write(tmp_path, {"urm": [100, 100, 100], "a": [50, 60, 70], "b": [60, 50, 72]}))
    assert verdict.startswith("a has the lowest")
    assert verdict.endswith("These seeds do not tell it apart from b.")


def test_missing_the_limit_wins_nothing(tmp_path):
    write(tmp_path, {"urm": [100], "late": [10], "ours": [80]}, late={"latency": [0.5, 2, 0.5, 0.5]})
    (verdict,), section = answer(tmp_path)
    assert verdict.startswith("ours has the lowest weighted energy: 20 % below urm")
    assert verdict.endswith("late would lead, but is not ranked because of its violations: 25 % of slots.")
    assert [row[2] for row in section.best] == [False, False, True]
    assert "700 % above late" in answer(tmp_path, "late").verdicts[0]


def test_doing_less_work_wins_nothing(tmp_path):
    (verdict,), section = answer(write(tmp_path, {"urm": [100], "lazy": [50]}, lazy={"task_bits": 1e6}))
    assert verdict.startswith("urm has the lowest weighted energy per completed bit: 50 % below lazy")
    assert "Completed: 0.4 Mbit/s, against 0.1 Mbit/s." in verdict
    assert [row[2:4] for row in section.best] == [[False, True], [False, False]]


def test_equal_controllers_share_the_lead(tmp_path):
    assert answer(write(tmp_path, {"a": [5], "b": [5]})).verdicts == [
        "a and b have the same weighted energy."
    ]
    (verdict,), _ = answer(write(tmp_path, {"a": [5], "b": [5], "c": [10]}))
    assert verdict.startswith("a and b have the lowest weighted energy: 50 % below c")


def test_a_baseline_without_work_ranks_nobody(tmp_path):
    (verdict,), _ = answer(write(tmp_path, {"idle": [0], "ours": [5]}, idle={"task_bits": 0.0}))
    assert verdict.endswith("to compare with, so choose another baseline.")


def test_controllers_without_a_seed_in_common_are_not_ranked(tmp_path):
    write_swarm(tmp_path / "a", "urm", seed=1, energy=[9])
    write_swarm(tmp_path / "b", "ours", seed=2, energy=[1])
    assert answer(tmp_path).verdicts[0].startswith("Nothing can be paired with urm")


def test_worlds_with_one_winner_share_a_sentence(tmp_path):
    for count, ours in {2: 125, 4: 90, 8: 60}.items():
        for label, energy in {"a": 100, "ours": ours}.items():
            write_swarm(
                tmp_path / f"{label}{count}", label, energy=[energy], settings={"uavs": {"count": count}}
            )
    few, more = answer(tmp_path).verdicts
    assert few.startswith("In pair, uavs.count=2: a has the lowest weighted energy: 20 % below ours")
    assert more.startswith(
        "In 2 of the 3 worlds of pair: ours has the lowest weighted energy, 10 to 40 % below a"
    )


@pytest.mark.parametrize(
    ("mean", "ci", "text"),
    [
        (24.8312, 0.0612, "24.83 ± 0.06"),
        (9.2512, 1.93, "9.3 ± 1.9"),
        (0.3431, 9.4e-06, "0.3431 ± 0.0001"),
        (12345.6, 678.9, "12346 ± 679"),
        (-0.004, 0.5, "0.0 ± 0.5"),
        (3.81e-07, 4e-08, "(3.8 ± 0.4)e-07"),
        (0.95, 0, "0.95"),
        (math.nan, math.nan, "n/a"),
    ],
)
def test_a_value_is_rounded_to_its_interval(mean, ci, text):
    assert with_interval(mean, ci) == text


@given(st.floats(-1e6, 1e6), st.floats(1e-4, 1e6))
def test_a_rounded_value_stays_within_its_interval_and_ends_at_the_same_place(mean, ci):
    value, width = with_interval(mean, ci).split(" ± ")
    assert len(value.partition(".")[2]) == len(width.partition(".")[2])
    assert abs(float(value) - mean) <= float(width) / 2 + 1e-9
    assert float(width) >= 2 / 3 * ci


def test_a_tiny_share_does_not_read_as_none():
    assert rounded(4e-7, 2e-9, Definition("Lost", "%", 100)).text == "<0.001"
