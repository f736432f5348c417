"""`--vary KEY=V1,V2,...`: the keys, their values, and which controllers they touch."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice, product
from typing import Any

from sim.errors import InputError
from sim.plugins.fingerprint import digest
from sim.scenario import limits
from sim.scenario.overrides import parse_value, plain

Vary = Mapping[str, Iterable[Any]] | Iterable[str]
Variations = dict[str, list[Any]]
"""Each key's values, as they were given. Several keys that are joined by `+` take each value together."""
Setting = dict[str, Any]
"""One value for each varied key."""

_VALUE_TOKENS = re.compile(r"""(?<!\w)"(?:\\.|[^"\\])*"|(?<!\w)'[^']*'|[\[\]{},]""")


class _Text(str):
    """A value that is parsed only once the comparison is known not to be too large."""


def read_variations(vary: Vary) -> Variations:
    found: Variations = {}
    for name, values in vary.items() if isinstance(vary, Mapping) else _split(vary):
        keys = [key.strip() for key in str(name).lower().split("+")]
        single = type(values) in (str, dict) or getattr(values, "ndim", None) == 0
        values = list(islice(values, limits.RUNS + 1)) if isinstance(values, Iterable) and not single else []
        for key in keys:
            if not all(key.split(".")) or not values:
                raise InputError(
                    f"--vary {name!s:.80} should have the form KEY=V1,V2,..., such as uavs.count=6,8,16, "
                    'or in Python {"uavs.count": [6, 8, 16]}.'
                )
            if keys.count(key) > 1 or any(key in other.split("+") for other in found):
                raise InputError(f"--vary {key} is given twice. List all its values in one.")
        found["+".join(keys)] = values
    return found


def settings(variations: Variations) -> Iterator[Setting]:
    """Every combination, with the last key changing fastest."""
    for values in product(*(_checked(*variation) for variation in variations.items())):
        yield {key: one for name, one in zip(variations, values, strict=True) for key in name.split("+")}


def touching(setting: Setting, controllers: Collection[str]) -> Setting:
    """The part that matters to a run of these controllers. An option matters to its own controller alone."""
    return {
        key: value
        for key, value in setting.items()
        if not key.startswith("controllers.") or key.split(".")[1] in controllers
    }


def brief(value: Any) -> Any:
    """The value itself, or for a large array its beginning and its hash."""
    text = json.dumps(value, default=str)
    return value if len(text) <= 1000 else f"{text:.24}... #{digest(text):.8}"


def split_values(text: str) -> list[str]:
    """Cut at the commas that are outside brackets, braces and quotes."""
    values, start, depth = [], 0, 0
    for token in _VALUE_TOKENS.finditer(text):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if token[0] == "," and depth <= 0:
            values.append(text[start : token.start()].strip())
            start = token.end()
    return [*values, text[start:].strip()]


def _split(arguments: Iterable[str]) -> Iterator[tuple[str, Iterable[Any]]]:
    for argument in [arguments] if isinstance(arguments, str) else arguments:
        name, _, text = argument.partition("=")
        texts = split_values(text)
        yield (name, map(_Text, texts)) if all(texts) else (argument, [])


def _checked(name: str, given: list[Any]) -> list[Any]:
    values: dict[object, Any] = {}
    for value in (plain(parse_value(str(one)) if isinstance(one, _Text) else one) for one in given):
        for key in name.split("+"):
            names_one = key.rpartition(".")[0] == "controllers" and not isinstance(value, dict)
            if key in ("seed", "controllers") or names_one:
                raise InputError(
                    f"--vary cannot change {key}. Use --{'seeds' if key == 'seed' else 'controllers'}."
                )
        if (same := value if isinstance(value, int | float) else repr(value)) in values:
            raise InputError(f"--vary {name} has the value {value!s:.80} twice. Give each once.")
        values[same] = value
    return list(values.values())
