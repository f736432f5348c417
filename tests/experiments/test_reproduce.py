import math
import shutil
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from typer.testing import CliRunner

import analysis
from sim import api
from sim.analysis.tables.intervals import Estimate
from sim.cli.commands import app
from sim.errors import InputError
from sim.experiments.study.claims import verdict
from sim.experiments.study.file import find_study, plan_study
from sim.progress import silent

SWARM = """
title = "<b>Mine</b>"

[[experiments]]
name = "swarm"
title = "Swarm"
scenario = "six_uav"
controllers = ["pso", "urm", "optimal"]
vary = ["controllers.pso.iterations=1,20"]
set = ["slots=30", "tasks.latency_limit_s=1.05"]
seeds = 2
figures = [{ file = "energy", caption = "Energy." }]
claims = [
    { says = "saves", kind = "saving", of = "pso", at = 20, over = "urm", at_least = 0.9 },
    { says = "longer", kind = "highest", of = "pso", at = 20, quantity = "reward" },
    { says = "5", kind = "lowest", of = "urm", among = ["optimal"], quantity = "energy_weighted_j", first_slots = 5 },
    { says = "=lost", kind = "level", of = "urm", quantity = "lost_share", at_most = 0 },
]
"""
CELL = """
title = "Cell"

[[experiments]]
name = "cell"
title = "Cell"
scenario = "small.toml"
controllers = ["drcom", "lc", "optimal"]
set = ["slots=100"]
quick = { set = ["slots=50"] }
paper_training_slots = 80
figures = [{ file = "rate", caption = "The rate." }, { file = "batteries", caption = "None here." }]
claims = [
    { says = "tenfold", kind = "gain", of = "drcom", over = "lc", at_least = 9 },
    { says = "no learner", kind = "gain", of = "optimal", over = "lc", at_least = 9 },
    { says = "loss", kind = "level", of = "drcom", quantity = "loss", last_values = 3, at_most = 9 },
    { says = "ratio", kind = "level", of = "lc", quantity = "rate_ratio", last_values = 7, at_most = 1 },
]
"""
SMALL = "warmup_fraction = 0.8\n[devices]\ncount = 5\n[controllers.drcom]\nfreeze_after_warmup = true\n"


def write(folder, text):
    (folder / "small.toml").write_text(SMALL)
    (folder / "mine.toml").write_text(text)
    return folder / "mine.toml"


def undrawn(*arguments, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(analysis, "report", lambda *_: None)  # drawing is slow, and one test does it
        return api.reproduce(*arguments, jobs=1, **options)


def slots(folder, pattern):
    """By seed."""
    return [pd.read_parquet(run / "slots") for run in sorted(folder.glob(f"*/runs/*-{pattern}-seed*"))]


@pytest.fixture(scope="module")
def swarm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("swarm")
    with pytest.warns(UserWarning, match="cannot be met"):
        return undrawn(write(folder, SWARM), out=folder / "out")


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cell")
    return undrawn(write(folder, CELL), out=folder / "out")


def test_a_saving_and_its_ceiling_cover_the_slots_that_all_met(swarm):
    savings, ceilings = [], []
    for runs in zip(
        *(slots(swarm.folder, name) for name in ("iterations_20", "urm", "optimal")), strict=True
    ):
        met = ~(runs[0]["violated"] | runs[1]["violated"] | runs[2]["violated"])
        assert 0 < met.sum() < 30
        pso, urm, best = (run["energy_weighted_j"][met].sum() for run in runs)
        savings.append(1 - pso / urm)
        ceilings.append(1 - best / urm)
    row = swarm.claims.iloc[0]
    low, high = stats.ttest_1samp(savings, 0).confidence_interval()
    assert (row["measured"], row["measured_ci"]) == pytest.approx(((low + high) / 2, (high - low) / 2))
    assert row["ceiling"] == pytest.approx(sum(ceilings) / 2)
    assert "late in" in row["beside"]


def test_the_reward_is_the_papers(swarm):
    run = pd.concat(slots(swarm.folder, "iterations_20"))
    reward = (1000 / run["energy_weighted_j"]).where(~run["violated"], 10 * (1.05 - run["latency_s"]))
    assert swarm.claims["measured"][1] == pytest.approx(reward.mean())


def test_a_claim_may_be_about_the_first_slots(swarm):
    first = [run["energy_weighted_j"][:5].mean() for run in slots(swarm.folder, "urm")]
    assert swarm.claims["measured"][2] == pytest.approx(sum(first) / 2)


def test_each_kind_of_claim_is_judged(swarm):
    assert [text.split()[0] for text in swarm.claims["verdict"]] == ["no", "yes", "no", "yes"]


def test_names_stay_text(swarm):
    assert "&lt;b&gt;Mine" in swarm.report.read_text(encoding="utf-8")
    assert pd.read_csv(swarm.folder / "claims.csv")["claim"][3] == "'=lost"


def test_a_gain_its_ceiling_and_the_last_values_of_a_column(cell):
    [drcom], [lc], [best] = (slots(cell.folder, name) for name in ("drcom", "lc", "optimal"))
    rate, local, most = (run["rate_bps"][80:].mean() for run in (drcom, lc, best))
    assert list(cell.claims.loc[0, ["measured", "ceiling"]]) == pytest.approx(
        [rate / local - 1, most / local - 1]
    )
    assert cell.claims["measured"][2] == pytest.approx(drcom["loss"][[69, 74, 79]].mean())
    assert list(cell.claims["verdict"]) == ["no", "no", "yes", "yes"]
    ratio = (lc["rate_bps"] / best["rate_bps"])[-7:].mean()
    assert list(cell.claims.loc[3, ["measured", "ceiling"]]) == pytest.approx([ratio, 1])


def test_the_quick_command_refutes_no_learner_and_states_its_budget(tmp_path):
    out = tmp_path / "out"
    ended = CliRunner().invoke(
        app, ["reproduce", str(write(tmp_path, CELL)), "--quick", "--jobs", "1", "--out", str(out)]
    )
    assert ended.exit_code == 0
    verdicts = ["not shown (less training)", "no", "yes (less training)", "yes"]
    assert list(pd.read_csv(out / "claims.csv")["verdict"]) == verdicts
    page = (out / "report.html").read_text(encoding="utf-8")
    for text in (ended.stdout, page, (out / "claims.md").read_text(encoding="utf-8")):
        assert text.index("drcom 40") < text.index("tenfold")
    assert page.count("data:image/png") == 1
    assert "has no figure batteries" in page
    assert (out / "cell" / "report.html").exists()


def test_an_alternative_is_judged_beside_the_experiment(tmp_path):
    """A slot's mean latency is between the quickest split's, about 1 s, and that of keeping every task, 4 s."""
    text = """
    title = "Mine"
    alternative_title = "With room"
    [[experiments]]
    name = "tight"
    title = "Tight"
    scenario = "six_uav"
    controllers = ["lc"]
    set = ["slots=5"]
    alternative = { name = "loose", set = ["slots=5", "tasks.latency_limit_s=9"] }
    claims = [{ says = "in time", kind = "level", of = "lc", quantity = "violation_rate", at_most = 0 }]
    """
    done = undrawn(write(tmp_path, text), out=tmp_path / "out")
    columns = ["measured", "verdict", "alternative_measured", "alternative_verdict"]
    assert done.claims.loc[0, columns].tolist() == [1, "no", 0, "yes"]
    assert done.sections[1].table["With room"].tolist() == ["0 %: yes"]


def test_claims_may_be_edited_and_judged_again_without_a_run(cell, tmp_path):
    out = shutil.copytree(cell.folder, tmp_path / "out")
    before = [path.read_bytes() for path in sorted(out.glob("*/runs/*/summary.json"))]
    with pytest.raises(InputError, match=r"has no quantity los. Did you mean loss"):
        undrawn(write(tmp_path, CELL.replace('"loss", last', '"los", last')), out=out, resume=True)
    again = undrawn(write(tmp_path, CELL.replace("at_least = 9", "at_least = 0")), out=out, resume=True)
    assert list(again.claims["verdict"]) == ["yes"] * 4
    assert [path.read_bytes() for path in sorted(out.glob("*/runs/*/summary.json"))] == before


def test_failed_runs_leave_their_claims_unmeasured(tmp_path, monkeypatch):
    monkeypatch.setattr("sim.experiments.plan.version", lambda _: "0.0.1")
    found = undrawn(write(tmp_path, CELL), out=tmp_path / "out")
    assert "Install 0.0.1" in found.failures["cell/runs/0001-lc-seed1"].message
    assert list(found.claims["verdict"]) == ["not measured"] * 4


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CELL, {}, "Go on with it with --resume"),
        (CELL, {"resume": True, "quick": True}, "holds a different comparison"),
        (CELL.replace('name = "cell"', 'name = "other"'), {"resume": True}, "holds a different study"),
    ],
    ids=["again", "quick", "renamed"],
)
def test_a_used_folder_is_refused(cell, tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        undrawn(write(tmp_path, text), out=cell.folder, **options)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds = 2", "seed = 2", "Did you mean seeds"),
        ('"swarm"', '"../swarm"', r"experiments\[0\].name"),
        ('"six_uav"', '"six_uavs"', "experiment swarm: .*six_uavs is neither"),
        ('["pso", ', '["pso", "evil.py:Evil", ', "may only be names"),
        ('over = "urm"', 'over = "lc"', "names lc, which is not run"),
        ('over = "urm", ', "", "needs over"),
        ("at = 20, over", "at = 21, over", "at should be one of the values"),
        ('among = ["optimal"], ', "", "nothing to compare urm with"),
        ("at_most = 0", "at_most = 0, at_least = 0", "either at_least or at_most"),
        ("at_most = 0", 'at_most = 0, over = "urm"', "has no use for over"),
        ('"<b>', "<b>", "not valid TOML"),
    ],
)
@pytest.mark.filterwarnings("ignore:The latency limit")
def test_a_faulty_study_is_refused_before_it_starts(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        api.reproduce(write(tmp_path, SWARM.replace(old, new)), out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_unknown_study_is_refused(tmp_path):
    with pytest.raises(InputError, match="Did you mean swarm"):
        api.reproduce("swarms", out=tmp_path)


@pytest.mark.parametrize("quick", [False, True])
@pytest.mark.parametrize(("name", "figures"), [("swarm", "3456"), ("cell", "34567")])
def test_the_shipped_studies_are_valid_and_cover_the_papers_figures(name, figures, quick):
    study, plans = plan_study(find_study(Path(name)), quick, silent)
    assert {claim.figure[0] for one in study.experiments for claim in one.claims} == set(figures)
    assert not any(plan.warnings for plan in plans.values())


@given(st.floats(-9, 9), st.floats(0, 9) | st.just(math.nan), st.booleans())
def test_less_training_is_always_marked_and_never_refutes(mean, ci, strict):
    short, full = (verdict(Estimate(mean, ci), strict, less) for less in (True, False))
    assert "less training" in short and "less training" not in full
    assert (short.split(" (")[0], full.split(" (")[0]) in {("yes", "yes"), ("not shown", "no")}


@pytest.mark.parametrize(
    ("slack", "strict", "expected"),
    [
        ((1, 2), False, "yes (within noise)"),
        ((-1, 0.5), False, "no"),
        ((0, 0), False, "yes"),
        ((0, 0), True, "no"),
    ],
)
def test_a_verdict_goes_by_the_mean_and_a_tie_beats_nobody(slack, strict, expected):
    assert verdict(Estimate(*slack), strict, short=False) == expected
