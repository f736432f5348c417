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
CELLS = 32_000_000
MISSION_BYTES = 16 * 2**20
FROM_ORIGIN_M = 400_000
"""Nearer than this, the projection of degrees keeps every distance to 0.1 %."""


def check_unpacked(size_bytes: float) -> None:
    if size_bytes > TRACE_BYTES:
        raise InputError(f"unpacks to more than the limit of {TRACE_BYTES >> 20} MiB.")


def check_cells(cells: float) -> None:
    if cells > CELLS:
        raise InputError(
            f"has more cells than the limit of {CELLS:,}. Keep only the rows and columns that are needed."
        )


def check_mission(size_bytes: int) -> None:
    if size_bytes > MISSION_BYTES:
        raise InputError(f"is larger than the limit of {MISSION_BYTES >> 20} MiB for a mission.")
