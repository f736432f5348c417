"""What tells runs apart: the settings of their worlds, and the options of their controllers."""

import hashlib
import json
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypeVar

from sim.analysis.reading.run import Run, printable

Value = bool | int | float | str | None
Values = tuple[tuple[str, Value], ...]
_ByRun = Mapping[Run, Mapping[str, Value]]
Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

_LONGEST_VALUE = 32


def gather(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Items by key, in order of first appearance."""
    gathered: dict[Key, list[Item]] = {}
    for item in items:
        gathered.setdefault(key(item), []).append(item)
    return gathered


def world_values(runs: Sequence[Run]) -> dict[Run, Values]:
    """For runs of one scenario: the varied keys, and every other setting in which their worlds differ."""
    settings = {run: world_settings(run) | {"traces": _traces_digest(run)} for run in runs}
    models = {run: {**run.summary.models, "model_code": digest(run, "models")} for run in runs}
    return _differences(settings, models, _is_of_the_world)


def world_settings(run: Run) -> dict[str, Value]:
    return {key: value for key, value in _flatten(run.scenario) if _is_of_the_world(key)}


def option_values(runs: Sequence[Run]) -> dict[Run, Values]:
    """The same for the options and the code of one controller. Options of other controllers do not count."""
    names = [name.lower() for name in runs[0].summary.controllers.values()]  # as a scenario's keys are
    tables = {f"controllers.{alias}." for name in names for alias in (name, name.rpartition(":")[2])}
    return _differences(
        {run: dict(_flatten(run.scenario)) for run in runs},
        {run: {"code": digest(run, "controllers")} for run in runs},
        lambda key: key == "bounds" or f"{key}.".lower().startswith(tuple(tables)),
    )


def digest(run: Run, of: Literal["controllers", "policies", "models"]) -> str | None:
    """A short name for some of the run's hashes. A controller's are named `TIER_PART`, whatever the part."""

    def owner(name: str) -> str:
        if not name.startswith(tuple(f"{tier}_" for tier in run.summary.controllers)):
            return "models"
        return "policies" if name.endswith("_policy") else "controllers"

    hashes = sorted(run.summary.hashes.items())
    return "+".join(value[:8] for name, value in hashes if value and owner(name) == of) or None


def show(value: Value) -> str:
    """A value much as TOML writes it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.12g}"
    return str(value)


def describe(name: str, values: Values, without: str | None = None) -> str:
    """`eight_uav, uavs.count=6`, or `ddpg, gamma=0.9` for an option. The key `without` is left out."""
    parts = [name]
    for key, value in values:
        if value is not None and key != without:
            short_key = key.rpartition(".")[2] if key.startswith("controllers.") else key
            parts.append(f"{short_key}={show(value)}")
    return ", ".join(parts)


def numeric_order(values: Values) -> list[float]:
    """A sort key that orders by the numbers among `values`, and leaves the rest as they came."""
    return [value if isinstance(value, int | float) else 0 for _, value in values]


def _is_of_the_world(key: str) -> bool:
    return key.split(".")[0] not in ("seed", "bounds", "controllers")


def _differences(settings: _ByRun, code: _ByRun, counts: Callable[[str], bool]) -> dict[Run, Values]:
    """Each run's values of the keys that set any apart: in `code`, and in the `settings` that count."""
    known = {run: {**settings[run], **code[run]} for run in settings}

    def values(run: Run, keys: Iterable[str]) -> Values:
        return tuple((key, known[run].get(key, _as_value(run.varied.get(key)))) for key in keys)

    keys = [*dict.fromkeys(key for run in settings for key in run.varied if counts(key))]
    keys += differing_keys(list(code.values()))
    # A setting that merely follows from the varied keys would only lengthen the names.
    by_values = gather(settings, lambda run: values(run, keys))
    for alike in by_values.values():
        keys += filter(counts, differing_keys([settings[run] for run in alike]))
    return {run: values(run, dict.fromkeys(keys)) for run in settings}


def differing_keys(tables: Sequence[Mapping[str, Value]]) -> list[str]:
    keys = dict.fromkeys(key for table in tables for key in table)
    return [key for key in keys if len({table.get(key) for table in tables}) > 1]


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
