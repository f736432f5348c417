"""How many ordinary ways of saving one table are read rightly, by our reader and by libraries that guess a layout."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd

from sim.scenario.readers.formats import read_sheet

TABLE = np.column_stack([np.arange(12), np.random.default_rng(0).integers(300, 9999, (12, 2)) / 100])
MARKS = [",.", ";.", ";,", "\t.", "\t,", " ."]
"""Between cells, and before decimals."""
TITLES = [[], [["Tasks of run 7"], []]]
HEADS = [[], [["slot", "uav_0", "uav_1"]], [["slot", "uav_0", "uav_1"], ["-", "Mbit", "Mbit"]]]


def layouts() -> Iterator[str]:
    for (separator, point), title, head, end in product(MARKS, TITLES, HEADS, ["\n", "\r\n"]):
        rows = [[f"{value:g}".replace(".", point) for value in row] for row in TABLE]
        yield "".join(separator.join(row) + end for row in title + head + rows)


def ours(path: Path) -> np.ndarray:
    sheet = read_sheet(path, None)
    return np.column_stack([sheet.numbers(at) for at in range(len(sheet.names))])


def by_pandas(path: Path) -> np.ndarray:
    return pd.read_csv(path, sep=None, engine="python").to_numpy(float)


def by_duckdb(path: Path) -> np.ndarray:
    return duckdb.read_csv(str(path)).df().to_numpy(float)


def outcome(read: Callable[[Path], np.ndarray], path: Path) -> str:
    try:
        return "right" if np.array_equal(read(path), TABLE) else "wrong"
    except Exception:  # each library has errors of its own
        return "error"


if __name__ == "__main__":
    readers = {"Ours": ours, "pandas, with `csv.Sniffer`": by_pandas, "DuckDB": by_duckdb}
    counts = {name: Counter[str]() for name in readers}
    with TemporaryDirectory() as folder:
        for text in layouts():
            (path := Path(folder, "table.csv")).write_text(text, newline="")
            for name, read in readers.items():
                counts[name][outcome(read, path)] += 1
    print("| Reader | Right | An error, or text for numbers | Other numbers |\n|---|---|---|---|")
    for name, count in counts.items():
        print(f"| {name} | {count['right']} | {count['error']} | {count['wrong']} |")
