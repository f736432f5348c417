"""Time for each piece and each device as a world grows at equal density, and memory as a run gets longer."""

import argparse
from functools import partial
from tempfile import TemporaryDirectory

from benchmarks.interfaces import measure
from benchmarks.timing import interleaved
from sim import api

SLOTS_BY_UAVS = {10: 4000, 100: 400, 1000: 40}
WORLDS = {"both": ["controllers.swarm=urm"], "cells": ["links=", "tasks=", "controllers.swarm="]}


def grown(world: str, uavs: int, slots: int, pieces: dict[int, int]) -> None:
    sizes = [f"uavs.count={uavs}", f"devices.count={10 * uavs}", f"slots={slots}", "bounds=false"]
    with TemporaryDirectory() as folder:
        result = api.run("large_swarm", "greedy", overrides=sizes + WORLDS[world], out=folder)
        if world == "both" and uavs not in pieces:
            pieces[uavs] = len(result.table("pieces"))


def time() -> None:
    pieces: dict[int, int] = {}
    grown("both", 10, 2, {})  # imports
    jobs = {
        f"{world} {uavs}": partial(grown, world, uavs, slots, pieces)
        for uavs, slots in SLOTS_BY_UAVS.items()
        for world in WORLDS
    }
    seconds = interleaved(jobs, 5)
    print(
        "| UAVs | Devices | Pieces a slot | Per piece | Per piece or device | Per device | Per device, cells alone |"
    )
    print("|---" * 7 + "|")
    for uavs, slots in SLOTS_BY_UAVS.items():
        both, cells, devices = seconds[f"both {uavs}"], seconds[f"cells {uavs}"], 10 * uavs * slots
        times = both / pieces[uavs], both / (pieces[uavs] + devices), both / devices, cells / devices
        row = " | ".join(f"{1e6 * one:.1f} µs" for one in times)
        print(f"| {uavs:,} | {10 * uavs:,} | {pieces[uavs] / slots:,.0f} | {row} |")


def memory() -> None:
    for slots in (20_000, 200_000):
        command = f"-m sim run eight_uav_queued --controller urm --set slots={slots}"
        with TemporaryDirectory() as folder:
            print(f"{slots:7,} slots: {measure(command.split(), folder).peak_mb:.0f} MB at the peak")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["time", "memory"])
    {"time": time, "memory": memory}[parser.parse_args().what]()
