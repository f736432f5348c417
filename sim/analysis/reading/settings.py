"""What tells runs apart: the settings of their worlds, and the options of their controllers."""

import hashlib
import json
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from sim.analysis.reading.run import Run, printable

Value = bool | int | float | str | None
Values = tuple[tuple[str, Value], ...]
Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

_LONGEST_VALUE = 32
_NOT_OF_THE_WORLD = ("seed", "bounds", "controllers")


def gather(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Items by key, in order of first appearance."""
    gathered: dict[Key, list[Item]] = {}
    for item in items:
        gathered.setdefault(key(item), []).append(item)
    return gathered


def world_values(runs: Sequence[Run]) -> dict[Run, Values]:
    """For runs of one scenario: the varied keys, and every other setting in which their worlds differ."""
    settings = {run: {**dict(_flatten(run.scenario)), "traces": _traces_digest(run)} for run in runs}
    return _differences(settings, lambda key: key.split(".")[0] not in _NOT_OF_THE_WORLD)


def option_values(runs: Sequence[Run]) -> dict[Run, Values]:
    """The same for the options and the code of one controller. Options of other controllers do not count."""
    names = runs[0].record.controllers.values()
    tables = {f"controllers.{alias}." for name in names for alias in (name, name.rpartition(":")[2])}
    settings = {
        run: {**dict(_flatten(run.scenario)), "code": digest_of(run, "_file", "_imports", "_arguments")}
        for run in runs
    }
    return _differences(settings, lambda key: key == "code" or f"{key}.".startswith(tuple(tables)))


def digest_of(run: Run, *suffixes: str) -> str | None:
    """A short name for some of the run's hashes, such as those of its policies (`_policy`)."""
    hashes = sorted(run.record.hashes.items())
    return "+".join(digest[:8] for name, digest in hashes if digest and name.endswith(suffixes)) or None


def show(value: Value) -> str:
    """A value much as TOML writes it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.12g}"
    return str(value)


def describe(values: Values) -> list[str]:
    """`uavs.count=6`, or `gamma=0.9` for an option, whose controller is named beside it."""
    return [f"{short_key(key)}={show(value)}" for key, value in values if value is not None]


def short_key(key: str) -> str:
    return key.rpartition(".")[2] if key.startswith("controllers.") else key


def numeric_order(values: Values) -> list[float]:
    """A sort key that orders by the numbers among `values`, and leaves the rest as they came."""
    return [value if isinstance(value, int | float) else 0 for _, value in values]


def _differences(settings: dict[Run, dict[str, Value]], counts: Callable[[str], bool]) -> dict[Run, Values]:
    def values(run: Run, keys: Iterable[str]) -> Values:
        return tuple((key, settings[run].get(key, _as_value(run.varied.get(key)))) for key in keys)

    keys = dict.fromkeys(key for run in settings for key in run.varied if counts(key))
    # A setting that merely follows from the varied keys would only lengthen the names.
    for alike in gather(settings, lambda run: values(run, keys)).values():
        for key in dict.fromkeys(key for run in alike for key in settings[run] if counts(key)):
            if len({settings[run].get(key) for run in alike}) > 1:
                keys[key] = None
    return {run: values(run, keys) for run in settings}


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Value]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield printable(prefix + key), _as_value(value)


def _as_value(value: object) -> Value:
    if value is None or isinstance(value, bool | int | float):
        return value
    text = printable(value if isinstance(value, str) else json.dumps(value, default=str).replace('"', ""))
    if len(text) <= _LONGEST_VALUE:
        return text
    return f"{text[: _LONGEST_VALUE - 12]}... #{hashlib.sha256(text.encode()).hexdigest()[:7]}"


def _traces_digest(run: Run) -> str | None:
    """Two traces may share a file name, so their contents count."""
    digests = []
    for path in sorted(run.folder.glob("traces/[!.]*")):
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest()[:8])
    return "+".join(digests) or None
