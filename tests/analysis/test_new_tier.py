"""A tier that analysis has never heard of, with a table and metrics of its own, and no swarm beside it."""

import shutil

import pandas as pd
import pytest

import analysis
from sim.analysis.tables.overview import summary_sections
from tests.analysis.folders import define, edit_summary, write_swarm, write_table
from tests.analysis.layout import layout_faults

DEFINITIONS = {
    "wait_s": define("Wait", "ms", "Parcels", 1e3, beside=["dropped"], caveat="Of delivered parcels."),
    "dropped": define("Dropped", "%", None, 100),
    "vans": define("Vans", "", "Parcels", better=None),
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("post")
    for label, wait_s in {"slow": 0.4, "fast": 0.1}.items():
        for vans in (1, 2):
            run = write_swarm(folder / f"{label}{vans}", label, settings={"post": {"vans": vans}})
            shutil.rmtree(run / "pieces")
            write_table(run / "slots", pd.DataFrame({"slot": range(4), "parcels": 1}))
            write_table(run / "uavs", pd.DataFrame({"slot": range(4), "uav": 0}))
            write_table(run / "parcels", pd.DataFrame({"parcel": [0, 1], "wait_s": wait_s}))
            metrics = {"wait_s": wait_s / vans, "dropped": 0.25, "vans": vans, "undeclared": 7}
            edit_summary(run, controllers={"post": label}, metrics=metrics, definitions=DEFINITIONS)
            edit_summary(run, queueing=None, latency_limit_s=None)
    return analysis.load(folder)


def test_it_is_summarised_by_its_own_definitions(runs):
    means, differences = summary_sections(runs, "slow")
    assert (means.title, means.sentence) == ("Parcels", "Of delivered parcels.")
    assert means.headings == ["World", "Controller", "Seeds", "Wait (ms)", "Vans", "Dropped (%)"]
    assert means.rows[0] == ["pair, post.vans=1", "fast", "1", "100", "1", "25"]
    assert differences.headings[-2:] == ["Δ Wait (ms)", "Δ Dropped (%)"]
    assert differences.table["Δ Wait (ms)"].map(str).tolist() == ["-300", "0", "-150", "0"]


def test_it_is_swept(runs):
    figure = analysis.draw(runs)["over-post-vans-pair"]
    (panel,) = figure.axes
    assert (panel.get_ylabel(), layout_faults(figure)) == ("Wait (ms)", [])
    assert panel.lines[0].get_xydata().tolist() == [[1, 100], [2, 50]]


def test_it_is_exported_and_replayed(runs, tmp_path):
    out = analysis.export(runs, tmp_path / "export")
    assert pd.read_csv(out / "tables/slow1/parcels.csv")["wait_s"].tolist() == [0.4, 0.4]
    assert pd.read_csv(out / "summary.csv")["undeclared"].tolist() == [7] * 4
    assert "slow on pair" in analysis.replay(runs, tmp_path / "replay.html").read_text(encoding="utf-8")
