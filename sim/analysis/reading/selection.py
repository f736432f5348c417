"""The part of the results that goes into one figure or table of a paper, under the author's own names."""

import difflib
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence

from sim.analysis.errors import AnalysisError
from sim.analysis.reading.definitions import Definition
from sim.analysis.reading.groups import Group, Runs, called, definitions_of
from sim.analysis.reading.keys import key_title
from sim.analysis.reading.settings import describe, differing_keys, show

_MATTERS = 0.01


def select(runs: Runs, controllers: Sequence[str], where: Mapping[str, object]) -> list[Group]:
    """The complete groups of `controllers`, in that order, whose worlds have the values in `where`."""
    groups = [group for group in runs.groups if group.complete]
    if not groups:
        raise AnalysisError("No run is complete, so there is nothing to show in a paper.")
    for key, wanted in where.items():
        require(key, (name for group in groups for name in group.settings), "varied key")
        values = {group: show(group.settings[key]) for group in groups if key in group.settings}
        text = next((text for text in values.values() if _spelling(text) == _spelling(wanted)), str(wanted))
        require(text, values.values(), f"{key} of")
        groups = [group for group in groups if values.get(group, text) == text]
    for name in controllers:
        if not called(name, groups):
            require(name, (group.name for group in groups), "controller")
    chosen = [group for name in controllers for group in called(name, groups)]
    return list(dict.fromkeys(chosen)) or groups


def _spelling(value: object) -> list[float | str]:
    """Its words and numbers, which are the same whether it was written as TOML, JSON or Python."""
    parts = re.findall(r"(-?\d+\.?\d*(?:e[+-]?\d+)?)|(\w+)", str(value))
    return [float(number) if number else word.lower() for number, word in parts]


def world_keys(groups: Sequence[Group]) -> list[str]:
    """The keys in which the groups' worlds differ."""
    return differing_keys([{"scenario": g.scenario, **dict(g.values)} for g in groups])


def require(name: str, known: Iterable[str], kind: str) -> str:
    """`name`, if it is known. Otherwise the error lists the choices, the most similar first."""
    choices = list(dict.fromkeys(known))
    if name not in choices:
        choices = list(dict.fromkeys([*difflib.get_close_matches(name, choices), *choices]))
        raise AnalysisError(
            f"These results have no {kind} {name}. Choose from: {'; '.join(choices) or 'none'}."
        )
    return name


class Names:
    """The author's words for controllers, metrics and keys, and ours for the rest."""

    def __init__(self, own: Mapping[str, str], runs: Runs, metrics: Iterable[str]) -> None:
        self.own, self._groups = own, runs.groups
        known = [*(name for group in runs.groups for name in (group.name, *group.settings)), *metrics]
        for name in own:
            if not called(name, runs.groups):
                require(name, known, "controller, metric or varied key")

    def controller(self, group: Group, without: str | None = None) -> str:
        """A name that fits several controllers, such as `follow`, replaces only its own part of their labels."""
        if (variant := describe(group.label, group.options, without)) in self.own:
            return self.own[variant]
        if whole := [name for name in self.own if group.has(name) and self._labels(name) == {group.label}]:
            label = self.own[max(whole, key=len)]
        else:
            label = re.sub(
                r"[^+ ]+", lambda part: self.own.get(part[0], part[0]), self._distinct(group.label)
            )
        return describe(label, group.options, without)

    def _labels(self, name: str) -> set[str]:
        return {group.label for group in called(name, self._groups)}

    def _distinct(self, label: str) -> str:
        """Without the controllers that every run has, such as the `follow` of `lc+follow` and `co+follow`."""
        names, space, caveat = label.partition(" (")
        everyone = [group.label.partition(" (")[0].split("+") for group in self._groups]
        parts = enumerate(names.split("+"))
        own = [part for at, part in parts if any(other[at : at + 1] != [part] for other in everyone)]
        return ("+".join(own) or names) + space + caveat

    def metric(self, name: str, definition: Definition) -> str:
        return self.own.get(name, definition.heading)

    def key(self, key: str) -> str:
        return self.own.get(key, key_title(key))


def has_mathematics(text: str, own: Iterable[str]) -> bool:
    """Between $ signs, and only in the author's own words: a name from a result is always plain text."""
    return any(words.count("$") > 1 and words in text for words in own)


def warn_of_hidden(groups: Sequence[Group], shown: Sequence[str]) -> None:
    """Tell the author if a metric that must stand beside the shown ones is left out, and is not near zero."""
    definitions = definitions_of(groups)
    beside = [other for name in shown if name in definitions for other in definitions[name].beside]
    for name in [name for name in dict.fromkeys(beside) if name in definitions and name not in shown]:
        means = {group.name: mean for group in groups if (mean := group.metric(name).mean()) > _MATTERS}
        if means and definitions[name].is_share:
            worst = max(means, key=means.__getitem__)
            amount = f"{means[worst] * definitions[name].scale:.3g} {definitions[name].unit}"
            warnings.warn(
                f"This leaves out {name}, which is {amount} for {worst}. Say so beside it.", stacklevel=3
            )
