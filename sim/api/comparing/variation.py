"""`--vary KEY=V1,V2,...`: the keys, their values, and which controllers they touch."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sim.errors import InputError

_VALUE_TOKENS = re.compile(r"""(?<!\w)"(?:\\.|[^"\\])*"|(?<!\w)'[^']*'|[\[\]{},]""")
_ELSEWHERE = {
    "seed": "--seeds",
    **dict.fromkeys(("controllers", "controllers.swarm", "controllers.cell"), "--controllers"),
}


class Variation(NamedTuple):
    key: str
    texts: list[str]
    """Each value, as `--set` takes it."""

    def touches(self, controllers: Collection[str]) -> bool:
        """Whether it matters to a run of these controllers. An option matters to its own controller alone."""
        table, *rest = self.key.split(".")
        return table != "controllers" or rest[0] in controllers


def read_variations(arguments: Iterable[str]) -> list[Variation]:
    found: dict[str, Variation] = {}
    for argument in [arguments] if isinstance(arguments, str) else arguments:
        key, _, values = argument.partition("=")
        key, texts = key.strip().lower(), split_values(values)
        if not all([*key.split("."), *texts]):
            raise InputError(
                f"--vary {argument:.80} should have the form KEY=V1,V2,..., such as uavs.count=6,8,16."
            )
        if key in _ELSEWHERE:
            raise InputError(f"--vary cannot change {key}. Use {_ELSEWHERE[key]}.")
        if key in found:
            raise InputError(f"--vary {key} is given twice. List all its values in one.")
        found[key] = Variation(key, texts)
    return list(found.values())


def split_values(text: str) -> list[str]:
    """Cut at the commas that are outside brackets, braces and quotes."""
    values, start, depth = [], 0, 0
    for token in _VALUE_TOKENS.finditer(text):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if token[0] == "," and depth <= 0:
            values.append(text[start : token.start()].strip())
            start = token.end()
    return [*values, text[start:].strip()]
