"""Scenario files: finding, reading and writing them."""

import io
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from sim.errors import InputError, suggestion
from sim.physics.model import Model
from sim.scenario import limits
from sim.scenario.build import build
from sim.scenario.model import Scenario
from sim.scenario.overrides import Overrides, apply, override_pairs, plain, table_at
from sim.scenario.placement import count_positions
from sim.scenario.readers.formats import checked_file
from sim.scenario.spec import complete

SHIPPED = Path(__file__).parents[2] / "scenarios"

Source = str | os.PathLike[str] | Mapping[str, Any] | Scenario
"""A file, a shipped name, a file's contents as a dictionary, or a scenario that is already loaded."""


def shipped() -> dict[str, Path]:
    """The scenarios that come with the package, by name."""
    return {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}


def load(
    source: Source,
    overrides: Overrides = (),
    seed: int | None = None,
    models: Mapping[str, Model] | None = None,
) -> Scenario:
    """Read a scenario, apply the overrides in order, and validate the result. `models` are the user's own."""
    models = dict(models or {})
    if isinstance(source, Scenario):
        if not overrides and seed is None and not models:
            return source
        models = {**source.models, **models}
        label, name, folder = source.name, source.name, source.folder
    elif isinstance(source, Mapping):
        label, name, folder = "scenario", "scenario", Path()
    else:
        source = find_file(Path(source), shipped(), "scenario")
        label, name, folder = source.name, source.stem, source.parent
    try:
        if isinstance(source, Scenario):
            data = source.spec.model_dump(exclude_none=True)
        else:
            data = plain(read_toml(source) if isinstance(source, Path) else source)
        for key, value in override_pairs(overrides):
            apply(data, key, value, folder)
        if seed is not None:
            data["seed"] = plain(seed)
        count_positions(data, folder)
        return build(complete(data), name, folder.absolute(), models)
    except InputError as error:
        raise InputError(f"{label}: {error}") from None


def dump(scenario: Scenario, controllers: Mapping[str, Any]) -> dict[str, bytes]:
    """The files, by relative path, that describe this scenario in full and need no others."""
    data = scenario.spec.model_dump(exclude_none=True) | {"controllers": controllers}
    if origin := scenario.inputs.origin.place:
        data["origin_deg"] = list(origin)
    files = {}
    for key, table in scenario.traces.items():
        *tables, last = key.split(".")
        holder = table_at(data, tables)
        holder[last] = f"traces/{key.removesuffix('.trace').removesuffix('.track')}.npy"
        if last == "trace":  # nothing is left to doubt
            holder.pop("variable", None)
            holder.pop("unit", None)
            holder["header"] = False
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


def find_file(path: Path, names: Mapping[str, Path], noun: str) -> Path:
    """The file at `path`, or else the shipped one of that name."""
    if os.path.isfile(path):  # noqa: PTH113, as Path.is_file raises on a name that is too long
        return path
    if str(path).lower() in names:
        return names[str(path).lower()]
    raise InputError(f"{path} is neither a {noun} file nor a shipped {noun}. {suggestion(path.stem, names)}")
