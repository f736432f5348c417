"""Changes to a scenario's keys, given as `KEY=VALUE` strings or as a dictionary."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sim.errors import InputError
from sim.scenario.file_keys import is_random
from sim.scenario.spec import ALTERNATIVES

Overrides = Mapping[str, Any] | Iterable[str | tuple[str, Any]]
"""A dictionary of dotted keys, `KEY=VALUE` strings, or (key, value) pairs. None, or no value, removes a key."""
FILE_KEYS = ("trace", "track", "positions", "list", "file")


def override_pairs(overrides: Overrides) -> list[tuple[str, Any]]:
    """Overrides of any form as (key, value) pairs in order, with keys in lower case and values as TOML has them."""
    if isinstance(overrides, str):
        overrides = [overrides]
    pairs = []
    for override in overrides.items() if isinstance(overrides, Mapping) else overrides:
        match override:
            case str() if "=" in override:
                key, _, text = override.partition("=")
                value = parse_value(text.strip()) if text.strip() else None
            case (str(key), value):
                pass
            case _:
                key = ""
        if not all(key.strip().split(".")):
            raise InputError(
                f"the override {override!r:.80} should have the form KEY=VALUE, such as uavs.count=16."
            )
        pairs.append((key.strip().lower(), plain(value)))
    return pairs


def apply(data: dict[str, Any], key: str, value: Any, folder: Path) -> None:
    """Replace a key's whole value in a scenario's `data`, and remove the keys that it excludes."""
    *tables, last = key.split(".")
    holder = table_at(data, tables)
    if value is None:
        if holder.pop(last, None) is None:
            raise InputError(
                f"{key} is given no value, which removes a key, but the scenario does not have that key."
            )
        return
    holder[last] = _located(last, value, folder)
    for keys in ALTERNATIVES:
        if key in keys:
            for other in set(keys) - {key}:
                holder.pop(other.rpartition(".")[2], None)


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


def plain(data: Any, depth: int = 0) -> Any:
    """A copy in the types that TOML has, with every key in lower case."""
    if depth > 20:
        raise InputError("values are nested more than 20 deep.")
    if isinstance(data, list | tuple | range):
        return [plain(item, depth + 1) for item in data]
    if hasattr(data, "__array__"):
        return np.asarray(data).tolist()
    if not isinstance(data, Mapping):
        return os.fspath(data) if isinstance(data, os.PathLike) else data
    lowered: dict[str, Any] = {}
    for key, value in data.items():
        _merge(lowered, str(key).lower(), plain(value, depth + 1))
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


def _located(key: str, value: Any, folder: Path) -> Any:
    """A file that an override names, and that is not beside the scenario, is sought in the current folder."""
    if isinstance(value, dict):
        return {name: _located(name, inner, folder) for name, inner in value.items()}
    if isinstance(value, list) and key == "track":
        return [_located(key, inner, folder) for inner in value]
    names_file = key in FILE_KEYS and isinstance(value, str) and not is_random(value)
    elsewhere = names_file and not os.path.isfile(folder / value)  # noqa: PTH113
    return str(Path(value).absolute()) if elsewhere else value


def table_at(data: dict[str, Any], path: list[str]) -> dict[str, Any]:
    """The table that these keys lead to, which is added if it is missing."""
    for depth, part in enumerate(path):
        # A file's name becomes a table, so that track.columns can be set beside track = "log.csv".
        if part in FILE_KEYS and isinstance(data.get(part), str):
            data[part] = {"file": data[part]}
        data = data.setdefault(part, {})
        if not isinstance(data, dict):
            raise InputError(f"{'.'.join(path[: depth + 1])} is not a table, so set its whole value.")
    return data
