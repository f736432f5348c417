"""The largest inputs that are accepted. Each is checked before anything of that size is made."""

from sim.errors import InputError

UAVS = 2_000
LINKS = 500_000
DEVICES = 100_000
USERS = 100_000
STATIONS = 1_000
USER_PAIRS = 10_000_000
TASKS_PER_SLOT = 1_000_000
SLOTS = 10_000_000
RUNS = 100_000
SCENARIO_BYTES = 10 * 2**20
SCENARIO_VALUES = 250_000
TRACE_BYTES = 256 * 2**20


def check_unpacked(size_bytes: float) -> None:
    if size_bytes > TRACE_BYTES:
        raise InputError(f"unpacks to more than the limit of {TRACE_BYTES >> 20} MiB.")
