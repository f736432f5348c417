"""What shapes a policy. It is read off the scenario's keys and the code, so nothing new can be left out of it."""

import json
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

from sim.plugins.fingerprint import digest
from sim.scenario import Scenario, dump

PACKAGE = Path(__file__).parents[1]
OF_THE_RUN = ("seed", "slots", "warmup_fraction", "bounds")
"""The keys that say how a world is run, and not what it is."""


def world_keys(scenario: Scenario) -> dict[str, Any]:
    """Every key that describes the world, by its dotted name. Files and users' models are given by digests."""
    keys = dict(_flat(tomllib.loads(dump(scenario, {})["scenario.toml"].decode())))
    for key, table in scenario.traces.items():  # of a trace, the judged slots shape nothing
        keys[key] = digest(table[: scenario.warmup_slots] if key.endswith(".trace") else table)[:16]
    keys |= {f"models.{key}": digest(model)[:16] for key, model in scenario.models.items()}
    return {key: value for key, value in keys.items() if key not in OF_THE_RUN}


@cache
def code_keys() -> dict[str, str]:
    sources = sha256(b"".join(path.read_bytes() for path in sorted(PACKAGE.rglob("*.py"))))
    return {"code": sources.hexdigest()[:32], **{library: version(library) for library in ("numpy", "torch")}}


def as_stored(keys: Mapping[str, Any]) -> dict[str, Any]:
    """As JSON gives it back, so that a tuple equals the list that it is stored as."""
    stored: dict[str, Any] = json.loads(json.dumps(keys))
    return stored


def difference(there: Mapping[str, Any], here: Mapping[str, Any]) -> str | None:
    """The first way in which two descriptions differ, in words."""
    for key in {**here, **there}:
        old, new = there.get(key), here.get(key)
        while old != new and isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            index = next(k for k in range(len(old)) if old[k] != new[k])
            key, old, new = f"{key} [{index}]", old[index], new[index]
        if old != new:
            return f"{key} is {_shown(old)} there and {_shown(new)} here"
    return None


def _flat(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield from _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def _shown(value: Any) -> str:
    return "not set" if value is None else f"{json.dumps(value):.60}"
