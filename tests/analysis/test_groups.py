"""What sets runs apart, and the notes on what only shows across runs."""

import math

import pytest

import analysis
from sim.analysis.figures.catalogue import catalogue
from tests.analysis.folders import edit_summary, write_plan, write_swarm


def sweep(folder, key, changes, label="urm"):
    """A comparison over `key`, from each value to its run's arguments."""
    write_plan(folder, [(str(value), label, 1, {key: value}) for value in changes])
    for value, arguments in changes.items():
        write_swarm(folder / f"runs/{value}", label, **arguments)
    return analysis.load(folder)


def sweep_figures(runs):
    return [plan.title for plan in catalogue(runs, False) if plan.name.startswith("over")]


def test_the_options_of_a_class_with_capitals_part_its_runs(tmp_path):
    changes = {k: {"settings": {"controllers": {"pow": {"k": k}}}, "energy": [k]} for k in (1, 2)}
    assert sweep_figures(sweep(tmp_path / "varied", "controllers.pow.k", changes, "Pow")) == ["k, varied"]
    for k, arguments in changes.items():
        write_swarm(tmp_path / f"seeds/{k}", "Pow", seed=k, **arguments)
    assert analysis.summary(analysis.load(tmp_path / "seeds"))["name"].tolist() == ["Pow, k=1", "Pow, k=2"]


@pytest.mark.parametrize(
    ("field", "key", "groups", "worlds"),
    [
        *(
            ("hashes", f"swarm_{part}", 2, 1)
            for part in ("file", "code", "imports", "arguments", "unheard_of")
        ),
        ("hashes", "swarm_policy", 1, 1),  # each seed trains its own
        ("hashes", "tasks.arrivals_code", 2, 2),
        ("hashes", "channel_arguments", 2, 2),
        ("models", "tasks.arrivals", 2, 2),
    ],
)
def test_a_users_code_parts_controllers_and_a_users_model_parts_worlds(tmp_path, field, key, groups, worlds):
    for seed, value in enumerate("ab"):
        edit_summary(write_swarm(tmp_path / value, seed=seed, energy=[seed]), **{field: {key: value * 64}})
    runs = analysis.load(tmp_path)
    assert (len(runs.groups), len(runs.worlds)) == (groups, worlds)


def test_formats_are_never_averaged_paired_or_swept(tmp_path):
    edit_summary(write_swarm(tmp_path / "a", "urm", seed=1), format=1, definitions={})
    write_swarm(tmp_path / "b", "urm", seed=2)
    write_swarm(tmp_path / "c", "ours", seed=1)
    runs = analysis.load(tmp_path)
    assert analysis.summary(runs, "urm")[["world", "name", "seeds", "pairs"]].values.tolist() == [
        ["pair, format=1", "urm", 1, 1],
        ["pair, format=2", "urm", 1, 1],
        ["pair, format=2", "ours", 1, 0],
    ]
    assert "different formats" in runs.notes[0]
    assert sweep_figures(runs) == []


def test_identical_seeds_get_a_note_and_no_interval(tmp_path):
    for seed in (1, 2, 3):
        write_swarm(tmp_path / f"urm{seed}", "urm", seed=seed, energy=[10])
        write_swarm(tmp_path / f"lc{seed}", "lc", seed=seed, energy=[20])
        write_swarm(tmp_path / f"pso{seed}", "pso", seed=seed, energy=[seed])
    runs = analysis.load(tmp_path)
    assert runs.notes == ("lc and urm on pair: every seed gave an identical run, so there is no interval.",)
    for table in (analysis.summary, analysis.common_slots):
        rows = table(runs, "urm").set_index("name")
        assert rows.loc["lc"].filter(like="_ci").isna().all()
        assert rows.loc["lc", ["seeds", "pairs", "weighted_saving"]].tolist() == [3, 3, -1]
        assert rows.loc["pso", "weighted_saving_ci"] == pytest.approx(4.303 * 0.1 / math.sqrt(3), rel=1e-3)


@pytest.mark.parametrize(
    ("energy", "share", "idle"), [(10.00001, 2e-6, True), (10.1, 2e-6, False), (10, 0.01, False)]
)
def test_a_varied_key_that_changed_nothing_gets_a_note(tmp_path, energy, share, idle):
    changes = {
        3: {"energy": [10], "metrics": {"link_energy_share": 1e-6}},
        9: {"energy": [energy], "metrics": {"link_energy_share": share}},
    }
    notes = sweep(tmp_path, "links.bandwidth_mhz", changes).notes
    assert ["links.bandwidth_mhz changed nothing" in note for note in notes] == [True] * idle


@pytest.mark.parametrize(
    ("counts", "cpu_ghz", "said"),
    [
        ((8, 50), {"start": 2.0, "step": 0.4}, "uavs.cpu_ghz from 4.8 to 21.6"),
        ((50,), {"start": 2.0, "step": 0.4}, "uavs.cpu_ghz from 2 to 21.6"),
        ((8, 50), {"start": 2.0, "step": 0.001}, None),
        ((8, 50), 2.0, None),
    ],
)
def test_a_count_that_lengthens_a_ramp_gets_a_note(tmp_path, counts, cpu_ghz, said):
    devices = {"count": 9, "weight": {"start": 1.0, "step": 1.0}}  # a ramp over other nodes
    changes = {
        count: {
            "energy": [count],
            "settings": {"uavs": {"count": count, "cpu_ghz": cpu_ghz}, "devices": devices},
        }
        for count in counts
    }
    notes = sweep(tmp_path, "uavs.count", changes).notes
    assert [f"has {said}." in note for note in notes] == ([True] if said else [])


def test_a_setting_that_followed_a_varied_key_gets_a_note(tmp_path):
    changes = {n: {"energy": [n], "settings": {"uavs": {"count": n}, "area_m": 10 * n}} for n in (2, 4)}
    assert sweep(tmp_path, "uavs.count", changes).notes == (
        "Varying uavs.count in pair also changed area_m.",
    )


def test_the_runs_own_notes_are_shown_once(tmp_path):
    for label in ("lc", "urm"):
        for seed in (1, 2):
            notes = ["The bound is loose.", *[f"It needs {110 + seed} % of the CPUs."] * (label == "lc")]
            edit_summary(
                write_swarm(tmp_path / f"{label}{seed}", label, seed=seed, energy=[seed]), notes=notes
            )
    assert analysis.load(tmp_path).notes == (
        "lc and urm on pair: The bound is loose.",
        "lc on pair: It needs 111 % of the CPUs. (Seed 1; 2 of 2 seeds have such a note.)",
    )
