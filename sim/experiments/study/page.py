"""A study's own files: the budget and the claims as tables, and a page that adds the paper's figures."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from sim import analysis
from sim.analysis import Section
from sim.analysis.reading.settings import gather
from sim.experiments.folder import REPORT, ComparisonFolder
from sim.experiments.study.claims import find, shown, shown_mean, undertrained, verdict
from sim.experiments.study.evidence import Evidence, training_slots
from sim.experiments.study.file import Claim, Experiment, Study
from sim.results.folder import staged, write_whole

_BUDGET = "Training is counted in slots of experience, for each seed. Wall time is summed over the runs, with training."
_CLAIMS = (
    "Means over seeds ± the half-width of a 95 % interval; one seed gives none. The ceiling is what the controller "
    "“optimal” scores in the same test. Verdicts go by the mean, paired by seed where runs are compared, and say "
    "“within noise” where its interval reaches the other side. “Less training” marks a learner with less "
    "experience than the paper's: such a claim is never counted as refuted, only as not shown."
)
_HEADINGS = {
    "figure": "Figure",
    "claim": "The paper's claim",
    "test": "Test",
    "measured_text": "Measured",
    "beside": "Beside it",
    "ceiling_text": "Ceiling",
    "verdict": "Holds here",
}


def write_findings(
    folder: Path, study: Study, comparisons: Mapping[str, ComparisonFolder], quick: bool
) -> tuple[pd.DataFrame, list[Section]]:
    """The claims in numbers, and the sections that show the budget and the claims."""
    budget, rows = [], []
    for experiment in study.experiments:
        findings = []
        for version in experiment.versions():
            evidence = Evidence(comparisons[version.name])
            budget.append(_budget(version, comparisons[version.name], evidence))
            findings.append([_row(claim, version, evidence) for claim in version.claims])
        rows += [_with_alternative(*versions) for versions in zip(*findings, strict=True)]
    claims = pd.DataFrame(rows)
    headings = dict(_HEADINGS)
    if "alternative_text" in claims:
        headings["alternative_text"] = study.alternative_title
    table = claims.reindex(columns=list(headings)).fillna("").rename(columns=headings)
    title = "Budget of a quick study" if quick else "Budget"
    sections = [Section(title, _BUDGET, pd.DataFrame(budget)), Section("Claims", _CLAIMS, table)]
    claims = claims.drop(columns=["measured_text", "ceiling_text", "alternative_text"], errors="ignore")
    with staged(folder / "claims.csv") as draft:
        analysis.write_csv(claims, draft)
    text = [
        f"## {title}\n\n{sentence}\n\n{analysis.markdown_table(table)}" for title, sentence, table in sections
    ]
    write_whole(folder / "claims.md", "\n".join(text).encode())
    write_whole(folder / REPORT, _page(folder, study, sections).encode())
    return claims, sections


def _row(claim: Claim, experiment: Experiment, evidence: Evidence) -> dict[str, Any]:
    finding = find(claim, evidence)
    short = undertrained(finding, experiment.paper_training_slots)
    return {
        "experiment": experiment.name,
        "figure": claim.figure,
        "claim": claim.says,
        "test": finding.test,
        "measured_text": shown(finding.measured, finding.unit),
        "beside": finding.aside,
        "ceiling_text": shown_mean(finding.ceiling, finding.unit),
        **finding.measured.columns("measured"),
        "ceiling": finding.ceiling,
        "less_training": short,
        "verdict": verdict(finding.slack, finding.strict, short),
    }


def _with_alternative(row: dict[str, Any], other: dict[str, Any] | None = None) -> dict[str, Any]:
    if other is None:
        return row
    numbers = {f"alternative_{key}": other[key] for key in ("measured", "measured_ci", "verdict")}
    return row | numbers | {"alternative_text": f"{other['measured_text']}: {other['verdict']}"}


def _budget(experiment: Experiment, comparison: ComparisonFolder, evidence: Evidence) -> dict[str, str]:
    planned, training = comparison.plan.runs, []
    for name, runs in gather(evidence.runs, evidence.controller).items():
        if seen := [slots for run in runs if (slots := training_slots(run)) is not None]:
            training.append(f"{name} {min(seen):,}")
    seconds = [run.summary.timing[key] or 0 for run in evidence.runs for key in ("wall_s", "training_s")]
    return {
        "Experiment": experiment.name,
        "Runs complete": f"{len(comparison.complete):,} of {len(planned):,}",
        "Seeds": f"{len({run.spec.seed for run in planned}):,}",
        "Slots a run": ", ".join(dict.fromkeys(f"{run.spec.slots:,}" for run in planned)),
        "Training here": "; ".join(training) or "none",
        "The paper's training": f"{experiment.paper_training_slots:,}",
        "Wall time (s)": f"{sum(seconds):,.0f}",
    }


def _page(folder: Path, study: Study, sections: list[Section]) -> str:
    def embedded(path: str) -> str:
        return base64.b64encode((folder / path).read_bytes()).decode() if (folder / path).exists() else ""

    templates = Environment(
        loader=ChoiceLoader([PackageLoader(__package__ or "", "."), PackageLoader("sim.analysis.pages")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    budget, claims = sections
    # Without the signature of analysis, so that its report on this folder does not replace the page.
    return templates.get_template("study.html").render(
        signature="uav-mec-sim",
        title=study.title,
        study=study,
        budget=budget,
        claims=claims,
        embedded=embedded,
    )
