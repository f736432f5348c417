"""Who is best and by how much, in sentences."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sim.analysis.reading.definitions import Definition, Definitions
from sim.analysis.reading.groups import Group, are_identical
from sim.analysis.reading.settings import gather
from sim.analysis.tables.overview import with_companions
from sim.analysis.tables.ranking import Ranking, misses_beside
from sim.analysis.tables.rounding import rounded
from sim.analysis.tables.section import number

MARGIN = Definition("Margin", "%", 100, "higher")


def verdicts(worlds: Sequence[Ranking], definitions: Definitions, alone: bool) -> Iterator[str]:
    """Of one scenario and objective. Worlds with one outcome share a sentence, and one `alone` is not named."""
    for alike in gather(worlds, lambda one: (_claim(one, definitions), _side(one, definitions))).values():
        first = alike[0]
        if len(alike) == 1:
            place, sentences = "" if alone else f"In {first.baseline.world}: ", _in_one(first, definitions)
        else:
            share = f"{len(alike) if len(alike) < len(worlds) else 'each'} of the {len(worlds)}"
            place = f"In {share} worlds of {first.baseline.scenario}: "
            sentences = _in_several(alike, definitions)
        yield place + " ".join(sentences)


def companions(ranking: Ranking, definitions: Definitions) -> list[str]:
    """What must be read beside the objective: its misses, any work that differs, and any downtime."""
    names = with_companions([ranking.objective], definitions)[1:]
    names += ["completed_bps"] if ranking.per_bit else []
    names += ["uav_down_s"] if any(ranking.rows.get("uav_down_s", [])) else []
    return [name for name in names if name in definitions and name in ranking.rows]


def _in_one(ranking: Ranking, definitions: Definitions) -> Iterator[str]:
    if rival := ranking.rival:
        best = ranking.ranked[0]
        lead, ci = ranking.lead(best, rival)
        margin = f"{rounded(abs(lead), ci, MARGIN)} % {_side(ranking, definitions)}"
        yield f"{_claim(ranking, definitions)}: {margin}, {_pairing(best, rival)}."
        for name in companions(ranking, definitions):
            own, other = (_amount(ranking.row(group)[name], definitions[name]) for group in (best, rival))
            ending = " for both" if own == other else f", against {other}"
            yield f"{definitions[name].title}: {own}{ending}."
    else:
        yield f"{_claim(ranking, definitions)}."
    if ranking.runner_up and _too_close(ranking):
        yield f"These seeds do not tell it apart from {ranking.runner_up.name}."
    for group in ranking.late:
        for name in misses_beside(definitions[ranking.objective], definitions):
            amount = _amount(ranking.row(group)[name], definitions[name])
            yield f"{group.name} would lead, but is not ranked because of its {definitions[name].noun}: {amount}."
    others = [group.name for group in ranking.groups if group not in ranking.ranked + ranking.late]
    if others and ranking.ranked:
        yield f"Not ranked, for lack of a value or of a seed in common: {', '.join(others)}."


def _in_several(alike: Sequence[Ranking], definitions: Definitions) -> Iterator[str]:
    first = alike[0]
    if first.rival:
        leads = [100 * abs(one.lead(one.ranked[0], one.rival)[0]) for one in alike if one.rival]
        span = " to ".join(dict.fromkeys(number(lead, 3) for lead in (min(leads), max(leads))))
        margin = f"{span} % {_side(first, definitions)}"
        yield f"{_claim(first, definitions)}, {margin}, {_pairing(first.ranked[0], first.rival)}."
        for name in with_companions([first.objective], definitions)[1:]:
            worst = max(one.row(one.ranked[0]).get(name, math.nan) for one in alike)
            yield f"{definitions[name].title}: {'up to ' if worst else ''}{_amount(worst, definitions[name])}."
    else:
        yield f"{_claim(first, definitions)}."
    if close := sum(map(_too_close, alike)):
        yield f"In {close} of them, these seeds do not tell it apart from the next best."
    if late := dict.fromkeys(group.name for one in alike for group in one.late):
        yield f"Not ranked where they would lead by missing the limit: {', '.join(late)}."


def _claim(ranking: Ranking, definitions: Definitions) -> str:
    objective, winners = definitions[ranking.objective], [group.name for group in ranking.winners]
    noun = objective.noun + (" per completed bit" if ranking.per_bit else "")
    if not winners:
        return f"{ranking.baseline.name} has no {noun} to compare with, so choose another baseline"
    if len(winners) == len(ranking.groups):
        return f"{' and '.join(winners)} have the same {noun}"
    if len(ranking.ranked + ranking.late) == 1:
        return f"Nothing can be paired with {winners[0]} in {noun}"
    extreme = "highest" if objective.sign > 0 else "lowest"
    return f"{' and '.join(winners)} {'has' if len(winners) == 1 else 'have'} the {extreme} {noun}"


def _side(ranking: Ranking, definitions: Definitions) -> str:
    """The winner is behind a baseline that leads only by missing the limit."""
    if ranking.rival is None:
        return ""
    above = (definitions[ranking.objective].sign > 0) != (ranking.rival in ranking.late)
    return f"{'above' if above else 'below'} {ranking.rival.name}"


def _pairing(best: Group, rival: Group) -> str:
    seeds = len(best.metrics.index.intersection(rival.metrics.index))
    if seeds == 1:
        return "on one seed, which gives no interval"
    identical = are_identical(best.metrics) and are_identical(rival.metrics)
    return f"on {seeds} seeds that gave identical runs" if identical else f"paired over {seeds} seeds"


def _too_close(ranking: Ranking) -> bool:
    """Whether the interval of the winner's lead over the runner-up reaches zero."""
    if ranking.runner_up is None:
        return False
    lead, ci = ranking.lead(ranking.ranked[0], ranking.runner_up)
    return bool(lead <= ci)


def _amount(value: float, definition: Definition) -> str:
    return f"{rounded(value, math.nan, replace(definition, digits=3))} {definition.unit}".strip()
