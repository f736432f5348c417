"""A scenario's key in the words of a paper: `users.count` is "Number of users"."""

import re

from sim.analysis.reading.settings import Value, show

_NODES = {"uavs": "UAV", "users": "user", "devices": "device", "stations": "station", "links": "link"}
_UNITS = {  # the first that ends a key is its unit
    "dbm_per_hz": "dBm/Hz", "m_per_s": "m/s", "s_per_j": "s/J", "per_s": "1/s", "mbit": "Mbit", "mbps": "Mbit/s",
    "ghz": "GHz", "mhz": "MHz", "dbm": "dBm", "db": "dB", "s": "s", "m": "m", "w": "W", "j": "J",
}  # fmt: skip
# A key's last part, less its unit, where that alone would not say what it is. {} is the kind of node.
_WORDS = {
    "count": "number of {}s",
    "cpu": "{} CPU frequency",
    "battery": "{} battery",
    "power": "{} transmit power",
    "range": "{} range",
    "rate": "{} rate",
    "speed": "{} speed",
    "max_speed": "maximum {} speed",
    "altitude": "{} altitude",
    "size": "task size",
    "deadline": "task deadline",
    "poisson": "task arrival rate",
    "probability": "task arrival probability",
    "carrier": "carrier frequency",
    "wpt_power": "WPT power",
    "user": "weight of users' energy",
    "uav": "weight of UAVs' energy",
    "late": "penalty for a late task",
    "slot": "slot length",
    "slots": "number of slots",
}
_FORMS = ("uniform", "cycle")  # ways to give a value, which follow its key
_UNIFORM = re.compile(r"(?:\{uniform: )?\[([\d.]+), ([\d.]+)\]\}?")


def uniform_ends(key: str, value: Value) -> tuple[float, float] | None:
    """The ends of a value that was given as `{ uniform = [low, high] }`."""
    ends = _UNIFORM.fullmatch(str(value)) if "uniform" in f"{key}{value}" else None
    return (float(ends[1]), float(ends[2])) if ends else None


def value_text(key: str, value: Value) -> str:
    if ends := uniform_ends(key, value):
        return " to ".join(map(show, ends))
    return "" if value is None else show(value)


def key_title(key: str) -> str:
    parts = [part for part in key.split(".") if part not in _FORMS] or [key]
    name = parts[-1]
    suffix = next((suffix for suffix in _UNITS if name.endswith(f"_{suffix}")), "")
    name = name.removesuffix(f"_{suffix}")
    words = name.replace("_", " ")
    if name in _WORDS and parts[0] != "controllers":
        words = _WORDS[name].format(_NODES.get(parts[0], "node"))
    if len(words) <= 2:  # a symbol, such as an option k
        return words
    return words[:1].upper() + words[1:] + (f" ({_UNITS[suffix]})" if suffix else "")
