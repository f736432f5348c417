"""A result of format 1, which every later release must open whole."""

from pathlib import Path

import pytest

import analysis
from sim import api

STORED = Path(__file__).parents[1] / "data" / "format1" / "result"
ROWS = {"slots": 6, "uavs": 12, "pieces": 13, "devices": 24, "positions": 34, "edges": 4, "events": 1}


def test_analysis_opens_every_table_and_metric(tmp_path):
    runs = analysis.load(STORED)
    (row,) = analysis.summary(runs).to_dict("records")
    assert row["controller"] == "greedy+urm" and row["energy_weighted_j"] == 0.6122798089153781
    analysis.export(runs, tmp_path / "export")
    lines = {file.stem: len(file.read_text().splitlines()) for file in tmp_path.glob("export/tables/*/*.csv")}
    assert lines == {name: rows + 1 for name, rows in ROWS.items()}


def test_its_scenario_still_gives_its_metrics(tmp_path):
    metrics = api.run(STORED / "scenario.toml", out=tmp_path).metrics
    assert metrics["energy_weighted_j"] == pytest.approx(0.6122798089153781, rel=1e-6)
    assert metrics["rate_bps"] == pytest.approx(1070005.9708036291, rel=1e-6)
