"""CPU time and peak memory of loading large files, and of refusing larger ones. Each load is a process of its own."""

import json
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.interfaces import measure

NODES = 100
LOAD = """
import json, sys
from sim.errors import InputError
from sim.scenario import load
try:
    load({"area_m": [[0, 9], [0, 9]], "users": {"count": 100}}, json.loads(sys.argv[1]))
except InputError as error:
    sys.exit("limit" not in str(error) or sys.argv[2] != "refused")
sys.exit(sys.argv[2] == "refused")
"""


def points(rows: int) -> Iterator[tuple[int, int, float, float]]:
    """Nodes that walk in straight lines, with a point a second."""
    for row in range(rows):
        time_s, node = divmod(row, NODES)
        yield time_s, node, 1.37 * time_s + node, 0.59 * time_s - node


def date(time_s: int) -> str:
    return f"{(datetime(2024, 5, 1) + timedelta(seconds=time_s)).isoformat()}Z"


def track(rows: int) -> Iterator[str]:
    yield "time_s,user,x_m,y_m,z_m"
    yield from (f"{time_s},{node},{x:.2f},{y:.2f},0" for time_s, node, x, y in points(rows))


def log(rows: int) -> Iterator[str]:
    yield "time,vehicle,latitude,longitude"
    for time_s, node, x, y in points(rows):
        yield f"{date(time_s)},taxi {node},{39.9 + y / 1e5:.6f},{116.4 + x / 1e5:.6f}"


def tasks(rows: int) -> Iterator[str]:
    yield "time_s,user,size_kbit,cycles_per_bit,deadline_s"
    yield from (f"{row / 1000},n{row % NODES},{500 + row % 997},{100 + row % 89},1.5" for row in range(rows))


def ns2(rows: int) -> Iterator[str]:
    yield from (f"$node_({node}) set {axis}_ 0" for node in range(NODES) for axis in "XY")
    for time_s, node, x, y in points(rows):
        yield f'$ns_ at {time_s} "$node_({node}) setdest {x:.2f} {y:.2f} 1.4"'


def fcd(rows: int) -> Iterator[str]:
    yield "<fcd-export>"
    for time_s, node, x, y in points(rows):
        vehicle = f'<vehicle id="veh{node}" x="{x:.2f}" y="{y:.2f}" angle="66.70" speed="1.49" lane="e1_0"/>'
        yield f'<timestep time="{time_s}">' * (node == 0) + vehicle + "</timestep>" * (node == NODES - 1)
    yield "</fcd-export>"


def gpx(rows: int) -> Iterator[str]:
    yield '<gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>'
    for row in range(rows):
        yield f'<trkpt lat="47.4" lon="{8.5 + row / 1e6:.6f}"><ele>500</ele><time>{date(row)}</time></trkpt>'
    yield "</trkseg></trk></gpx>"


FILES = {
    "track.csv": track,
    "log.csv": log,
    "tasks.csv": tasks,
    "moves.ns2": ns2,
    "fcd.xml": fcd,
    "walk.gpx": gpx,
}


def report(path: Path, rows: str, outcome: str = "loaded") -> None:
    key = "users.tasks.list" if path.stem == "tasks" else "users.motion.track"
    cost = measure(["-c", LOAD, json.dumps({key: str(path)}), outcome], str(path.parent))
    size_mb = path.stat().st_size / 2**20
    print(
        f"| {path.name} | {rows} | {size_mb:.0f} MB | {outcome} | {cost.cpu_s:.1f} s | {cost.peak_mb:.0f} MB |",
        flush=True,
    )
    path.unlink()


def main(folder: Path) -> None:
    print("| File | Rows | Size | It is | CPU time | Peak memory |\n" + "|---" * 6 + "|")
    for name, lines in FILES.items():
        for rows in (250_000, 1_000_000):
            with (folder / name).open("w") as file:
                file.writelines(f"{line}\n" for line in lines(rows))
            report(folder / name, f"{rows:,}")
    with (folder / "many_cells.csv").open("w") as file:
        file.writelines("0,0,0,0,0\n" * 1000 for _ in range(7000))
    report(folder / "many_cells.csv", "7,000,000", "refused")
    with (folder / "many_bytes.xml").open("w") as file:
        file.truncate(2**30)
    report(folder / "many_bytes.xml", "", "refused")


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(temporary))
