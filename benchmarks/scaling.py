"""Time for each piece and each device as a world grows at equal density, and memory as a run gets longer."""

from functools import partial
from tempfile import TemporaryDirectory

from benchmarks.interfaces import measure
from benchmarks.timing import interleaved
from sim import api

SLOTS_BY_UAVS = {10: 4000, 100: 400, 1000: 40}


def grown(uavs: int, slots: int, pieces: dict[int, int]) -> None:
    sizes = [f"uavs.count={uavs}", f"devices.count={10 * uavs}", f"slots={slots}", "bounds=false"]
    with TemporaryDirectory() as folder:
        result = api.run("large_swarm", "urm+greedy", overrides=sizes, out=folder)
        pieces[uavs] = pieces.get(uavs) or len(result.table("pieces"))


def main() -> None:
    for slots in (20_000, 200_000):  # first, as a child process inherits the peak of a larger parent
        command = f"-m sim run eight_uav_queued --controller urm --set slots={slots}"
        with TemporaryDirectory() as folder:
            print(f"{slots:7,} slots: {measure(command.split(), folder).peak_mb:.0f} MB at the peak")
    pieces: dict[int, int] = {}
    grown(10, 2, {})  # imports
    seconds = interleaved(
        {uavs: partial(grown, uavs, slots, pieces) for uavs, slots in SLOTS_BY_UAVS.items()}, 3
    )
    for uavs, slots in SLOTS_BY_UAVS.items():
        per_piece, per_device = 1e6 * seconds[uavs] / pieces[uavs], 1e6 * seconds[uavs] / (10 * uavs * slots)
        print(
            f"{uavs:5} UAVs: the whole run takes {per_piece:.1f} µs a piece, or {per_device:.1f} µs a device and slot"
        )


if __name__ == "__main__":
    main()
