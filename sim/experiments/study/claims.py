"""Each claim's measurement, the ceiling that the exact optimum sets, and the verdict."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from sim import analysis
from sim.analysis import Run
from sim.analysis.reading.definitions import Definition
from sim.analysis.reading.grouping import group_runs
from sim.analysis.tables.intervals import Estimate, estimate
from sim.analysis.tables.section import UNDEFINED, number
from sim.experiments.study.evidence import Evidence, by_seed, has_quantity, training_slots
from sim.experiments.study.file import Claim

OPTIMUM = "optimal"
UNKNOWN = Estimate(math.nan, math.nan)
_PERCENT = Definition("", "%", 100)
_UNITS = {"violated": _PERCENT, "violation_rate": _PERCENT, "reward": Definition("Reward")}


class Finding(NamedTuple):
    """In SI units, with shares from 0 to 1."""

    test: str
    measured: Estimate
    slack: Estimate
    """How far the measurement is on the claim's side."""
    ceiling: float
    unit: Definition
    aside: str
    runs: Sequence[Run]
    """Those that the claim is about."""
    strict: bool = False
    """Whether a tie goes against the claim."""


def shown(value: Estimate, unit: Definition) -> str:
    if math.isnan(value.mean):
        return UNDEFINED
    interval = f" ± {number(value.ci * unit.scale, 2)}" if value.ci > 0 else ""  # identical seeds give none
    return f"{number(value.mean * unit.scale, unit.digits)}{interval} {unit.unit}".rstrip()


def shown_mean(mean: float, unit: Definition) -> str:
    return shown(Estimate(mean, math.nan), unit)


def find(claim: Claim, evidence: Evidence) -> Finding:
    if not evidence.whole:
        return Finding(UNDEFINED, UNKNOWN, UNKNOWN, math.nan, _PERCENT, "runs failed", ())
    if claim.kind in ("saving", "gain"):
        return _margin(claim, evidence)
    own = evidence.at(claim, claim.of)
    unit = (own[0].summary.definitions | _UNITS).get(claim.quantity, Definition(claim.quantity))
    values, ceiling = by_seed(own, claim), _ceiling(claim, evidence)
    measured = estimate(values)
    if claim.kind == "level":
        test, slack = _against_level(claim, measured, unit)
        return Finding(test, measured, slack, ceiling, unit, "", own)
    sign, rivals = 1 if claim.kind == "highest" else -1, evidence.rivals(claim)
    theirs = {name: by_seed(runs, claim) for name, runs in rivals.items()}
    leads = [estimate(sign * (values - other)) for other in theirs.values()]
    slack = UNKNOWN if any(math.isnan(lead.mean) for lead in leads) else min(leads)
    aside = "; ".join(f"{name}: {shown_mean(other.mean(), unit)}" for name, other in theirs.items())
    runs = [*own, *(run for runs in rivals.values() for run in runs)]
    return Finding(f"the {claim.kind}", measured, slack, ceiling, unit, aside, runs, strict=True)


def undertrained(finding: Finding, paper_slots: int) -> bool:
    return any((slots := training_slots(run)) is not None and slots < paper_slots for run in finding.runs)


def verdict(slack: Estimate, strict: bool, short: bool) -> str:
    """By the mean. A claim on a learner that trained less than the paper's might hold with more."""
    if math.isnan(slack.mean):
        return "not measured"
    holds = slack.mean > 0 or (slack.mean == 0 and not strict)
    applies = {"within noise": abs(slack.mean) < slack.ci, "less training": short}
    remarks = [remark for remark in applies if applies[remark]]
    word = "yes" if holds else "not shown" if short else "no"
    return f"{word} ({', '.join(remarks)})" if remarks else word


def _against_level(claim: Claim, measured: Estimate, unit: Definition) -> tuple[str, Estimate]:
    words, sign, level = (
        ("at most", -1, claim.at_most) if claim.at_least is None else ("at least", 1, claim.at_least)
    )
    assert level is not None
    test = f"{words} {shown_mean(level, replace(unit, digits=6))}"
    return test, Estimate(sign * (measured.mean - level), measured.ci)


def _ceiling(claim: Claim, evidence: Evidence) -> float:
    if claim.quantity == "rate_ratio":  # the optimum is what it divides by
        return 1.0
    best = evidence.at(claim, OPTIMUM)
    return estimate(by_seed(best, claim)).mean if best and has_quantity(best[0], claim) else math.nan


def _margin(claim: Claim, evidence: Evidence) -> Finding:
    """Paired seed by seed. Energy is compared over the slots in which every controller had work and met the limit."""
    own, base, best = (evidence.at(claim, name) for name in (claim.of, claim.over, OPTIMUM))
    runs, saving = group_runs(evidence.at(claim), ()), claim.kind == "saving"
    if ("energy_weighted_j" if saving else "rate_bps") not in own[0].summary.metrics:
        return Finding(UNDEFINED, UNKNOWN, UNKNOWN, math.nan, _PERCENT, "the scenario lacks that tier", ())
    column = "weighted_saving" if saving else "rate_gain"
    table = (analysis.common_slots if saving else analysis.summary)(runs, base[0].summary.label)
    margins = table.set_index("controller").reindex(columns=[column, f"{column}_ci"]).astype(float)
    measured = Estimate(*margins.loc[own[0].summary.label])
    ceiling = Estimate(*margins.loc[best[0].summary.label]).mean if best else math.nan
    aside = ""
    if saving:  # a saving means little without the violations that may have bought it
        late = [
            estimate([run.summary.metrics["violation_rate"] or 0 for run in side]).mean
            for side in (own, base)
        ]
        aside = "late in " + " against ".join(shown_mean(one, replace(_PERCENT, digits=3)) for one in late)
        aside += _work_aside(table, own[0], base[0])
    test, slack = _against_level(claim, measured, _PERCENT)
    return Finding(test, measured, slack, ceiling, _PERCENT, aside, [*own, *base])


def _work_aside(table: pd.DataFrame, *sides: Run) -> str:
    """What each side completed, where they did different work and the saving is therefore per bit."""
    rows = table.set_index("controller").reindex(columns=["saving_per", "completed_bps"])
    bases, work = rows.loc[[run.summary.label for run in sides]].to_numpy().T
    if bases[0] != "bit":
        return ""
    unit = sides[0].summary.definitions["completed_bps"]
    return "; per completed bit, at " + " against ".join(shown_mean(one, unit) for one in work)
