"""`--vary KEY=V1,V2,...`: the keys, their values, and which controllers they touch."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from sim.errors import InputError

_VALUE_TOKENS = re.compile(r"""(?<!\w)"(?:\\.|[^"\\])*"|(?<!\w)'[^']*'|[\[\]{},]""")
_ELSEWHERE = {
    "seed": "--seeds",
    **dict.fromkeys(("controllers", "controllers.swarm", "controllers.cell"), "--controllers"),
}


Setting = dict[str, str]
"""One value for each varied key, as it was written."""


class Variation(NamedTuple):
    keys: list[str]
    """Several keys, joined by `+`, take each value together."""
    texts: list[str]
    """Each value, as `--set` takes it."""

    @property
    def name(self) -> str:
        return "+".join(self.keys)


def read_variations(arguments: Iterable[str]) -> list[Variation]:
    found: list[Variation] = []
    seen: set[str] = set()
    for argument in [arguments] if isinstance(arguments, str) else arguments:
        name, _, values = argument.partition("=")
        found.append(Variation([key.strip() for key in name.lower().split("+")], split_values(values)))
        for key in found[-1].keys:
            if not all([*key.split("."), *found[-1].texts]):
                raise InputError(
                    f"--vary {argument:.80} should have the form KEY=V1,V2,..., such as uavs.count=6,8,16."
                )
            if key in _ELSEWHERE:
                raise InputError(f"--vary cannot change {key}. Use {_ELSEWHERE[key]}.")
            if key in seen:
                raise InputError(f"--vary {key} is given twice. List all its values in one.")
            seen.add(key)
    return found


def settings(variations: Sequence[Variation]) -> Iterator[Setting]:
    """Every combination, with the last key changing fastest."""
    for texts in product(*(variation.texts for variation in variations)):
        yield {key: text for one, text in zip(variations, texts, strict=True) for key in one.keys}


def touching(setting: Setting, controllers: Collection[str]) -> Setting:
    """The part that matters to a run of these controllers. An option matters to its own controller alone."""
    return {
        key: text
        for key, text in setting.items()
        if not key.startswith("controllers.") or key.split(".")[1] in controllers
    }


def split_values(text: str) -> list[str]:
    """Cut at the commas that are outside brackets, braces and quotes."""
    values, start, depth = [], 0, 0
    for token in _VALUE_TOKENS.finditer(text):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if token[0] == "," and depth <= 0:
            values.append(text[start : token.start()].strip())
            start = token.end()
    return [*values, text[start:].strip()]
