"""Groups that differ in the value of one key."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sim.analysis.reading.groups import Group
from sim.analysis.reading.settings import Value, describe

_NOT_SETTINGS = ("format", "folder", "code", "policy")


class Sweep(NamedTuple):
    """A key, where it was varied, and for each curve's name its groups by the key's value."""

    key: str
    setting: str
    curves: dict[str, dict[Value, Group]]

    @property
    def groups(self) -> list[Group]:
        return [group for curve in self.curves.values() for group in curve.values()]


def find_sweeps(groups: Sequence[Group]) -> Iterator[list[Sweep]]:
    """For each key varied in one scenario's groups: a sweep per setting of the world's other keys."""
    complete = [group for group in groups if group.complete]
    for key in dict.fromkeys(key for group in complete for key, _ in group.values + group.options):
        settings: dict[str, Sweep] = {}
        for group in complete:
            value = group.settings.get(key)
            if value is not None and key not in _NOT_SETTINGS:
                setting = describe(group.scenario, group.values, without=key)
                curves = settings.setdefault(setting, Sweep(key, setting, {})).curves
                curves.setdefault(describe(group.label, group.options, without=key), {})[value] = group
        yield [sweep for sweep in settings.values() if any(len(curve) > 1 for curve in sweep.curves.values())]
