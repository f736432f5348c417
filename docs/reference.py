"""Writes the tables of keys, options and metrics in the manual from their declarations: `python -m docs.reference`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from sim.controllers import BUILTINS
from sim.plugins.catalogue import find
from sim.results.system import SystemMeter
from sim.scenario.spec import Spec
from sim.scenario.validation import tables_in
from sim.scenario.values import Cycle, File, Ramp, Uniform
from sim.tiers import TIERS

MARK = "<!-- The rest of this page is written by `python -m docs.reference`. -->"
FORMS = (Cycle, Ramp, Uniform, File)
"""Tables that many keys take, and that the page describes once."""
UNITS = {
    "dbm_per_hz": "dBm/Hz", "m_per_s": "m/s", "kg_per_m3": "kg/m³", "m2": "m²", "ghz": "GHz", "mhz": "MHz",
    "mbps": "Mbit/s", "mbit": "Mbit", "db": "dB", "m": "m", "s": "s", "w": "W", "j": "J",
    "per_bit": "cycles/bit", "capacitance": "W/Hz³",
}  # fmt: skip


def scenario_keys(table: type[BaseModel] = Spec, path: str = "") -> Iterator[str]:
    title = "Top level" if not path else "`[[events]]`" if path == "events" else f"`[{path}]`"
    yield f"\n### {title}\n\n| Key | Unit | Default | Meaning and source |\n|---|---|---|---|"
    nested = []
    for name, field in table.model_fields.items():
        inner = tables_in(field.annotation)
        nested += [(one, f"{path}.{name}".lstrip(".")) for one in inner if not issubclass(one, FORMS)]
        unit = next((unit for end, unit in UNITS.items() if f"_{name}".endswith(f"_{end}")), "")
        if field.description or not inner:
            meaning = " ".join(filter(None, [_meaning(field), "Per node." if Cycle in inner else ""]))
            yield f"| `{name}` | {unit} | {_default(field)} | {meaning} |"
    for inner_table, inner_path in nested:
        yield from scenario_keys(inner_table, inner_path)


def controller_options() -> Iterator[str]:
    for builtin in BUILTINS:
        (entry,) = (entry for entry in find(builtin.name) if entry.tier == builtin.tier)
        if fields := entry.options_type().model_fields:
            yield f"\n### `[controllers.{builtin.name}]` for the {builtin.tier} tier\n"
            yield "| Option | Default | Meaning |\n|---|---|---|"
            for name, field in fields.items():
                words = [f"`{word}`" for word in get_args(field.annotation) if isinstance(word, str)]
                choices = f" One of {', '.join(words)}." if words else ""
                yield f"| `{name}` | {_default(field)} | {_meaning(field)}{choices} |"


def metrics() -> Iterator[str]:
    meters = {f"The `{tier.name}` tier": tier.meter for tier in TIERS} | {"The whole system": SystemMeter}
    for title, meter in meters.items():
        yield f"\n### {title}\n\n| Metric | Shown in | Better | Meaning |\n|---|---|---|---|"
        for name, metric in meter.declared.items():
            yield f"| `{name}` | {metric.unit} | {metric.better or ''} | {metric.definition} |"


def _meaning(field: FieldInfo) -> str:
    return " ".join((field.description or "").split()).replace("|", r"\|")


def _default(field: FieldInfo) -> str:
    value: Any = field.default
    if field.is_required():
        return "required"
    return "" if value is None or field.default_factory else f"`{json.dumps(value)}`"


def pages() -> dict[Path, str]:
    """Each page as it should read."""
    found = {}
    written = {
        "scenarios.md": scenario_keys(),
        "controllers.md": controller_options(),
        "results.md": metrics(),
    }
    for name, lines in written.items():
        path = Path(__file__).with_name(name)
        found[path] = "\n".join([path.read_text(encoding="utf-8").partition(MARK)[0] + MARK, *lines, ""])
    return found


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
