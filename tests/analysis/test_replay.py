"""What the replay's page holds. `test_replay_browser.py` tests what it does."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
from sim.analysis.reading import snapshots
from sim.api import run as simulate
from tests.analysis.folders import write_swarm, write_table


def replayed(folder, out, **slots):
    page = analysis.replay(analysis.load(folder), out / "replay.html", **slots).read_text(encoding="utf-8")
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


def test_it_follows_moves_and_broken_links(tmp_path):
    folder = write_swarm(tmp_path / "run")
    moves = {"slot": [0, 0, 3], "kind": "uav", "node": [0, 1, 0], "x_m": [0.0, 100.0, 7.0]}
    write_table(folder / "positions", pd.DataFrame(moves).assign(y_m=0.0, z_m=5.0))
    edges = {"slot": [0, 2], "source": 0, "target": 1, "up": [True, False]}
    write_table(folder / "edges", pd.DataFrame(edges))
    frames = replayed(folder, tmp_path, start=1)[0]["frames"]
    places = [frame["places"]["uav"] for frame in frames]
    assert places == [[[0, 0, 5], [100, 0, 5]], None, [[7, 0, 5], [100, 0, 5]]]
    assert [frame["links"] for frame in frames] == [[[0, 1]], [], None]
    assert frames[0]["pieces"] == {"source": [0, 0], "target": [0, 1], "bits": [3e6, 1e6]}
    assert [frame["slots"]["energy_total_j"] for frame in frames] == [[40], [60], [80]]


def test_long_runs_are_sampled_alike_and_keep_the_losses_of_skipped_slots(tmp_path):
    late = [2.0 if slot in (6, 7, 1999) else 0.5 for slot in range(2000)]
    folder = write_swarm(tmp_path / "runs/a", "a", energy=range(2000), latency=late, part_slots=700)
    pieces = pd.read_parquet(folder / "pieces")
    pieces.loc[pieces["slot"] == 701, "outcome"] = "out_of_range"
    write_table(folder / "pieces", pieces, 700)
    write_swarm(tmp_path / "runs/b", "b", energy=range(5), planned=2000, status="interrupted")
    whole, short = replayed(tmp_path / "runs", tmp_path)
    assert (whole["step"], short["step"], len(short["frames"])) == (2, 2, 3)
    frames = dict(zip(range(0, 2000, 2), whole["frames"], strict=True))
    assert [frame["slots"]["energy_total_j"][0] for frame in frames.values()] == list(range(0, 4000, 4))
    assert {slot: one["lost"] for slot, one in frames.items() if one["lost"]} == {700: {"out_of_range": 4e6}}
    assert {slot: one["violations"] for slot, one in frames.items() if one["violations"]} == {6: 2, 1998: 1}


def test_of_too_many_events_those_that_lost_work_are_kept(tmp_path):
    folder = write_swarm(tmp_path / "run")
    happened = [(count / 100, "device_off", 0, -1) for count in range(600)] + [(30.5, "uav_fails", 1, -1)]
    write_table(folder / "events", pd.DataFrame(happened, columns=["time_s", "kind", "node", "peer"]))
    lost = {"slot": [3], "source": 0, "target": 1, "bits": 8.0, "lost_s": 30.5, "outcome": "uav_failed"}
    write_table(folder / "pieces", pd.DataFrame(lost))
    (run,) = replayed(folder, tmp_path)
    assert (len(run["events"]), run["event_count"]) == (500, 601)
    assert run["events"][-1] == {
        "time_s": 30.5,
        "slot": 3.05,
        "text": "UAV 1 fails",
        "at_once": 8,
        "later": 0,
    }


def test_a_result_of_format_1_is_replayed(tmp_path):
    folder = Path(__file__).parents[1] / "data/format1/result"
    (run,) = replayed(folder, tmp_path)
    shown = [sum(frame["lost"].values()) for frame in run["frames"]]
    assert shown == pytest.approx(pd.read_parquet(folder / "slots")["lost_bits"].tolist())
    assert [event["time_s"] for event in run["events"]] == list(pd.read_parquet(folder / "events")["time_s"])


def test_users_late_and_lost_tasks_are_those_of_their_table(tmp_path):
    happen = "events=[{at_s=0.95, kind='user_off', user=3}, {at_s=1.55, kind='uav_fails', uav=1}]"
    overrides = ["slots=30", "bounds=false", "users.tasks.arrivals={probability=0.5}", happen]
    simulate("hotspots_queued", ["users=co+flight=hover"], overrides=overrides, out=tmp_path / "run")
    (run,), tasks = replayed(tmp_path / "run", tmp_path), pd.read_parquet(tmp_path / "run/tasks")
    assert [frame["late"] for frame in run["frames"]] == tasks.groupby("slot")["late"].sum().tolist()
    lost = tasks.groupby("outcome")["bits"].sum()
    assert {event["text"]: event["at_once"] for event in run["events"]} == pytest.approx(
        {"User 3 leaves": lost["user_failed"], "UAV 1 fails": lost["uav_failed"]}
    )


@settings(max_examples=15)
@given(st.sets(st.tuples(st.integers(1, 11), st.integers(0, 1))), st.integers(0, 11), st.integers(1, 5))
def test_a_track_holds_each_nodes_latest_move(tmp_path_factory, moved, start, step):
    """Each move takes a node to x = its slot."""
    folder, moves = (
        write_swarm(tmp_path_factory.mktemp("run"), energy=range(12)),
        [(0, 0), (0, 1), *sorted(moved)],
    )
    table = pd.DataFrame(moves, columns=["slot", "node"])
    write_table(folder / "positions", table.assign(kind="uav", x_m=1.0 * table["slot"], y_m=0.0, z_m=0.0))
    (run,), slots = analysis.load(folder), range(start, 12, step)
    latest = [
        [max(at for at, who in moves if who == node and at <= slot) for node in (0, 1)] for slot in slots
    ]
    assert snapshots.tracks(run, slots)["uav"][..., 0].tolist() == latest
