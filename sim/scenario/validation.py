"""From a file's plain data to its declared keys, or to a message that names the wrong key."""

import re
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from sim.errors import InputError, suggestion

Model = TypeVar("Model", bound=BaseModel)

_PLAINER = {
    "less than or equal to": "at most",
    "greater than or equal to": "at least",
    "valid integer": "whole number",
    "valid ": "",
}


def validated(model: type[Model], data: Any, prefix: str = "") -> Model:
    """`data` as a `model`, whose keys stand under `prefix` in the file."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise InputError("\n".join(_explain(model, fault, prefix) for fault in error.errors()[:5])) from None


def _explain(model: type[BaseModel], fault: ErrorDetails, prefix: str) -> str:
    path = [part for part in fault["loc"] if not str(part).startswith("<")]
    key = (prefix + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)).strip(".")
    if fault["type"] == "extra_forbidden":
        known = _keys_beside(model, fault["loc"][:-1])
        remedy = suggestion(str(fault["loc"][-1]), known) if known else "There are none."
        return f"{key} is not a known key. {remedy}"
    if fault["type"] == "missing":
        return f"{key} is missing."
    if fault["type"] == "value_error":
        return f"{key} {fault['ctx']['error']}."
    if fault["type"] in ("too_short", "too_long"):
        bound = fault["ctx"].get("min_length") or fault["ctx"]["max_length"]
        side = "needs at least" if fault["type"] == "too_short" else "may have at most"
        return f"{key} has {len(fault['input'])} values, but {side} {bound}."
    rule = "should be a table" if fault["type"] in ("model_type", "dict_type") else fault["msg"]
    for theirs, ours in _PLAINER.items():
        rule = rule.replace(theirs, ours)
    rule = re.sub(r"\d[\d.]{7,}$", lambda bound: f"{float(bound[0]):,.10g}", rule.removeprefix("Input "))
    return f"{key} is {fault['input']!r:.60}, but {rule}."


def _keys_beside(model: type[BaseModel], path: tuple[int | str, ...]) -> list[str]:
    """The keys of the table that `path` leads to."""
    tables = [model]
    for part in path:
        if str(part).startswith("<"):
            tables = [table for table in tables if str(part).strip("<>") in table.model_fields] or tables
        elif isinstance(part, str):
            tables = [inner for table in tables for inner in tables_in(table.model_fields[part].annotation)]
    return [key for table in tables for key in table.model_fields]


def tables_in(annotation: Any) -> list[type[BaseModel]]:
    """The tables that a key with this annotation may hold."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [table for argument in get_args(annotation) for table in tables_in(argument)]
