"""Scenario files: finding, reading, overriding and writing them."""

import io
import os
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from sim.errors import InputError, suggestion
from sim.scenario import limits
from sim.scenario.build import build
from sim.scenario.model import Scenario
from sim.scenario.spec import ALTERNATIVES
from sim.scenario.tables import checked_file
from sim.scenario.validation import complete

SHIPPED = Path(__file__).parents[2] / "scenarios"

Source = str | os.PathLike[str] | Mapping[str, Any] | Scenario
"""A file, a shipped name, a file's contents as a dictionary, or a scenario that is already loaded."""


def shipped() -> dict[str, Path]:
    """The scenarios that come with the package, by name."""
    return {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}


def load(source: Source, overrides: Iterable[str] = (), seed: int | None = None) -> Scenario:
    """Read a scenario, apply `KEY=VALUE` overrides in order, and validate the result."""
    if isinstance(overrides, Mapping):
        raise InputError('overrides are a list of strings, such as ["slots=5"], and not a dictionary.')
    overrides = [
        *([overrides] if isinstance(overrides, str) else overrides),
        *[f"seed={seed}"] * (seed is not None),
    ]
    if isinstance(source, Scenario):
        if not overrides:
            return source
        label, name, folder = source.name, source.name, source.folder
    elif isinstance(source, Mapping):
        label, name, folder = "scenario", "scenario", Path()
    else:
        source = _find(Path(source))
        label, name, folder = source.name, source.stem, source.parent
    try:
        if isinstance(source, Scenario):
            source = source.spec.model_dump(exclude_none=True)
        data = _lower_keys(read_toml(source) if isinstance(source, Path) else source)
        for override in overrides:
            _apply(data, override, folder)
        return build(complete(data), name, folder.absolute())
    except InputError as error:
        raise InputError(f"{label}: {error}") from None


def dump(scenario: Scenario, controllers: Mapping[str, Any]) -> dict[str, bytes]:
    """The files, by relative path, that describe this scenario in full and need no others."""
    data = scenario.spec.model_dump(exclude_none=True) | {"controllers": controllers}
    files = {}
    for key, table in scenario.traces.items():
        *tables, last = key.split(".")
        holder = _table_at(data, tables)
        holder[last] = f"traces/{'.'.join(tables)}.npy"
        holder.pop("variable", None)
        holder.pop("header", None)
        buffer = io.BytesIO()
        np.save(buffer, table)
        files[holder[last]] = buffer.getvalue()
    return files | {"scenario.toml": tomli_w.dumps(data).encode()}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        text = checked_file(path, limits.SCENARIO_BYTES).read_text(encoding="utf-8-sig")
        if text.count(",") > limits.SCENARIO_VALUES:  # TOML is slow to parse
            raise InputError(f"the file lists more values than the limit of {limits.SCENARIO_VALUES:,}.")
        return tomllib.loads(text)
    except UnicodeDecodeError:
        raise InputError("the file is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"the file is not valid TOML: {error}.") from None
    except OSError as error:
        raise InputError(f"the file cannot be read: {error.strerror}.") from None


def parse_value(text: str) -> Any:
    """A TOML value, or else a bare word as a string."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        if text.startswith(("[", "{", '"', "'")):
            raise InputError(
                f"{text:.80} is not a valid TOML value. Put strings inside it in quotes."
            ) from None
        return text


def _find(path: Path) -> Path:
    names = shipped()
    if os.path.isfile(path):  # noqa: PTH113, as Path.is_file raises on a name that is too long
        return path
    if str(path).lower() in names:
        return names[str(path).lower()]
    raise InputError(
        f"{path} is neither a scenario file nor a shipped scenario. {suggestion(path.stem, names)}"
    )


def _lower_keys(data: Any, depth: int = 0) -> Any:
    """A copy with every key in lower case."""
    if depth > 20:
        raise InputError("values are nested more than 20 deep.")
    if isinstance(data, list | tuple):
        return [_lower_keys(item, depth + 1) for item in data]
    if not isinstance(data, Mapping):
        return data.tolist() if isinstance(data, np.ndarray | np.generic) else data
    lowered: dict[str, Any] = {}
    for key, value in data.items():
        _merge(lowered, str(key).lower(), _lower_keys(value, depth + 1))
    return lowered


def _merge(table: dict[str, Any], key: str, value: Any) -> None:
    """[UAVs] and [uavs.motion] are one table."""
    if key not in table:
        table[key] = value
    elif isinstance(table[key], dict) and isinstance(value, dict):
        for item in value.items():
            _merge(table[key], *item)
    else:
        raise InputError(f"the key {key} is given twice, in different letter case.")


def _apply(data: dict[str, Any], override: str, folder: Path) -> None:
    key, equals, text = (part.strip() for part in override.partition("="))
    key = key.lower()
    *tables, last = key.split(".")
    if not equals or not all([*tables, last]):
        raise InputError(f"--set {override:.80} should have the form KEY=VALUE, such as uavs.count=16.")
    holder = _table_at(data, tables)
    if not text:
        if holder.pop(last, None) is None:
            raise InputError(
                f"--set {key}= has no value, which removes a key, but the scenario does not have that key."
            )
        return
    holder[last] = _located(last, _lower_keys(parse_value(text)), folder)
    for keys in ALTERNATIVES:
        if key in keys:
            for other in set(keys) - {key}:
                holder.pop(other.rpartition(".")[2], None)


def _located(key: str, value: Any, folder: Path) -> Any:
    """A file that an override names, and that is not beside the scenario, is sought in the current folder."""
    if isinstance(value, dict):
        return {name: _located(name, inner, folder) for name, inner in value.items()}
    elsewhere = key in ("trace", "track") and isinstance(value, str) and not os.path.isfile(folder / value)  # noqa: PTH113
    return str(Path(value).absolute()) if elsewhere else value


def _table_at(data: dict[str, Any], path: list[str]) -> dict[str, Any]:
    for depth, part in enumerate(path):
        data = data.setdefault(part, {})
        if not isinstance(data, dict):
            raise InputError(f"{'.'.join(path[: depth + 1])} is not a table, so set its whole value.")
    return data
