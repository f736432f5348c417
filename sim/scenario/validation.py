"""From a file's plain data to a `Spec` with every default filled in, or to a message that names the key."""

import re
from math import isqrt
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from sim.errors import InputError, suggestion
from sim.scenario.spec import ALTERNATIVES, Spec

Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], data: Any, prefix: str = "") -> Model:
    """`data` as a `model`, whose keys stand under `prefix` in the file."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise InputError("\n".join(_explain(model, fault, prefix) for fault in error.errors()[:5])) from None


def complete(data: dict[str, Any]) -> Spec:
    """Validate a scenario, and fill in the defaults that depend on other keys."""
    full = validated(Spec, data).model_dump(exclude_none=True)
    for keys in ALTERNATIVES:
        given = [key for key in keys if _has(full, key)]
        if len(given) > 1:
            raise InputError(f"{given[0]} and {given[1]} exclude each other. Keep one.")
    swarm, cells = "links" in full, "devices" in full
    if not swarm and not cells:
        raise InputError(
            "there is nothing to simulate. Add [links] for a swarm, [devices] for cells, or both."
        )
    for key, needs in (("tasks", "links"), ("channel", "devices")):
        if key in full and needs not in full:
            raise InputError(f"[{key}] has no effect without [{needs}]. Add that table, or remove this one.")

    full.setdefault("slot_s", 1.0 if cells else 10.0)
    uavs = full["uavs"]
    uavs.setdefault("count", len(uavs.get("positions_m", ())) or 1)
    if "positions_m" not in uavs:
        uavs["grid"] = {"rows": isqrt(uavs["count"]), "altitude_m": 2.5 if cells else 100.0} | uavs.get(
            "grid", {}
        )
    if swarm:
        full["controllers"].setdefault("swarm", "urm")
        full.setdefault("tasks", {}).setdefault("size_mbit", 0.0 if cells else {"uniform": [10.0, 25.0]})
        if "power_w" not in full["links"]:
            full["links"].setdefault("rate_mbps", 10.0)
    if cells:
        full["controllers"].setdefault("cell", "greedy")
        full.setdefault("channel", {})
        devices = full["devices"]
        devices.setdefault("count", len(devices.get("positions_m", ())) or 30)
        if "positions_m" not in devices:
            devices.setdefault("distance_m", {"uniform": [2.5, 5.2]})
    return validated(Spec, full)


def _has(data: dict[str, Any], key: str) -> bool:
    table, _, rest = key.partition(".")
    return table in data and (not rest or _has(data[table], rest))


def _explain(model: type[BaseModel], fault: ErrorDetails, prefix: str) -> str:
    path = [part for part in fault["loc"] if not str(part).startswith("<")]
    key = (prefix + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)).strip(".")
    if fault["type"] == "extra_forbidden":
        known = _keys_beside(model, fault["loc"][:-1])
        return f"{key} is not a known key. " + (
            suggestion(str(fault["loc"][-1]), known) if known else "There are none."
        )
    if fault["type"] == "missing":
        return f"{key} is missing."
    if fault["type"] == "value_error":
        return f"{key} {fault['ctx']['error']}."
    if fault["type"] in ("too_short", "too_long"):
        bound = fault["ctx"].get("min_length") or fault["ctx"]["max_length"]
        side = "needs at least" if fault["type"] == "too_short" else "may have at most"
        return f"{key} has {len(fault['input'])} values, but {side} {bound}."
    rule = "should be a table" if fault["type"] in ("model_type", "dict_type") else fault["msg"]
    rule = rule.removeprefix("Input ").replace("less than or equal to", "at most")
    rule = re.sub(r"\d[\d.]{7,}$", lambda bound: f"{float(bound[0]):,.10g}", rule)
    rule = rule.replace("valid integer", "whole number").replace("valid ", "")
    return f"{key} is {fault['input']!r:.60}, but {rule.replace('greater than or equal to', 'at least')}."


def _keys_beside(model: type[BaseModel], path: tuple[int | str, ...]) -> list[str]:
    """The keys of the table that `path` leads to."""
    tables = [model]
    for part in path:
        if str(part).startswith("<"):
            tables = [table for table in tables if str(part).strip("<>") in table.model_fields]
        elif isinstance(part, str):
            tables = [inner for table in tables for inner in tables_in(table.model_fields[part].annotation)]
    return [key for table in tables for key in table.model_fields]


def tables_in(annotation: Any) -> list[type[BaseModel]]:
    """The tables that a key with this annotation may hold."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [table for argument in get_args(annotation) for table in tables_in(argument)]
