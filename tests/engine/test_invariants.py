"""What holds in every world, however it moves and fails."""

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from sim.control import CellDecision
from tests.worlds import simulate

SLACK_S = 1e-9


@st.composite
def worlds(draw):
    count, slot_s = draw(st.integers(1, 5)), draw(st.sampled_from([0.1, 1.0, 3.0]))
    outages = st.none() | st.just({"mean_up_s": 6 * slot_s, "mean_down_s": 2 * slot_s})
    random_events = {"uavs": draw(outages), "links": draw(outages)}
    uavs = {"count": count, "grid": {"spacing_m": 8.0, "altitude_m": 2.5}, "cpu_ghz": {"uniform": [1, 4]}}
    if draw(st.booleans()):
        uavs["battery_j"] = {"uniform": [100 * slot_s, 3000 * slot_s]}
    if draw(st.booleans()):
        uavs["motion"] = {"offsets_m": [[9, 0, 0], [0, 9, 0]], "speed_m_per_s": {"uniform": [1, 20]}}
    world = {
        "seed": draw(st.integers(0, 10**6)),
        "slots": 12,
        "slot_s": slot_s,
        "queueing": draw(st.sampled_from(["none", "fifo", "shared"])),
        "uavs": uavs,
        "links": {"range_m": 11.0, "rate_mbps": draw(st.sampled_from([1.0, 10.0])), "gain_db": -120},
        "tasks": {"size_mbit": {"uniform": [0, 8 * slot_s]}},
        "events": [
            {
                "at_s": draw(st.integers(0, 24)) * slot_s / 2,
                "kind": kind,
                "uav": draw(st.integers(0, count - 1)),
            }
            for kind in draw(st.lists(st.sampled_from(["uav_fails", "uav_returns"]), min_size=1, max_size=3))
        ],
        "random_events": random_events,
    }
    if draw(st.booleans()):
        world["devices"] = {"count": 7, "range_m": 7.0, "motion": {"speed_m_per_s": 2.0}}
        random_events["devices"] = draw(outages)
    return world


def at_random(world, seed=0):
    rng = np.random.default_rng(seed)

    def split(seen):
        weights = rng.random(seen.in_range.shape) ** 3 * seen.in_range
        return weights / weights.sum(axis=1, keepdims=True)

    def modes(seen):
        shares = rng.dirichlet(np.ones(len(seen.device) + 1))
        return CellDecision(rng.random(len(seen.device)), shares[0], shares[1:])

    return simulate(world, split=split, modes=modes)


def outages(run, starts, ends):
    """Node, peer, start and end of each time that something was down."""
    down = {}
    for time_s, kind, node, peer in getattr(run, "events", pd.DataFrame()).itertuples(index=False):
        if kind in starts:
            down.setdefault((node, peer), time_s)
        elif kind == ends:
            yield node, peer, down.pop((node, peer)), time_s
    yield from ((*subject, time_s, np.inf) for subject, time_s in down.items())


def overlap(start_s, end_s, from_s, to_s):
    return (np.minimum(end_s, to_s) - np.maximum(start_s, from_s) > SLACK_S).any()


@settings(max_examples=120)
@given(worlds())
def test_bits_and_joules_are_conserved_and_nothing_that_is_down_works(world):
    run = at_random(world)
    scenario, pieces, uavs = run.scenario, run.pieces, run.uavs
    count = scenario.uavs.count

    created = scenario.tasks.draw(scenario.rng("tasks"), np.arange(scenario.slots)).sum()
    if scenario.devices:
        created += run.devices.uploaded_bits[run.devices.slot < scenario.slots - 1].sum()
    done = pieces.bits[pieces.finished_s.notna()].sum()
    assert_allclose(done + run.slots.lost_bits.sum(), created, rtol=1e-12)
    assert ((pieces.outcome == "done") == pieces.finished_s.notna()).all()
    assert (pieces.lost_s.isna() == pieces.finished_s.notna()).all()

    if scenario.uavs.battery_j is not None:
        spent_j = uavs.groupby("uav").sum().filter(["compute_j", "link_j", "flight_j", "wpt_j"]).sum(axis=1)
        assert_allclose(scenario.uavs.battery_j - run.world.fleet.charge_j(), spent_j, rtol=1e-9, atol=1e-9)
        assert (spent_j <= scenario.uavs.battery_j * (1 + 1e-9)).all()
        assert (np.diff(uavs.battery_j.to_numpy().reshape(-1, count), axis=0) <= 1e-9).all()

    link_end_s, cpu_end_s = pieces.arrived_s.fillna(pieces.lost_s), pieces.finished_s.fillna(pieces.lost_s)
    for uav, _, start_s, end_s in outages(run, ("uav_fails", "battery_empty"), "uav_returns"):
        here, touching = pieces.target == uav, (pieces.source == uav) | (pieces.target == uav)
        assert not overlap(pieces.started_s[here], cpu_end_s[here], start_s, end_s)
        assert not overlap(pieces.sent_s[touching], link_end_s[touching], start_s, end_s)
        if scenario.devices:
            members = run.devices[run.devices.uav == uav]
            upload_end_s = members.uplink_start_s + members.airtime_share * scenario.slot_s
            assert not overlap(members.uplink_start_s, upload_end_s, start_s, end_s)
    for node, peer, start_s, end_s in outages(run, ("link_fails",), "link_returns"):
        on_link = pieces.source.isin([node, peer]) & pieces.target.isin([node, peer])
        assert not overlap(pieces.sent_s[on_link], link_end_s[on_link], start_s, end_s)

    sent = pieces[(pieces.source != pieces.target) & (pieces.sent_s < scenario.slots * scenario.slot_s)]
    place = np.array([seen.position_m for seen in run.shown])[
        (sent.sent_s / scenario.slot_s + 1e-9).astype(int)
    ]
    rows = np.arange(len(sent))
    assert (np.linalg.norm(place[rows, sent.source] - place[rows, sent.target], axis=1) <= 11 + 1e-9).all()

    for _, cell in run.devices.dropna().groupby(["slot", "uav"]) if scenario.devices else ():
        wpt_s = uavs.wpt_share[cell.slot.iloc[0] * count + cell.uav.iloc[0]] * scenario.slot_s
        free_s = cell.uplink_start_s + cell.airtime_share * scenario.slot_s
        earliest_s = [cell.slot.iloc[0] * scenario.slot_s + wpt_s, *free_s]
        next_s = [*cell.uplink_start_s, (cell.slot.iloc[0] + 1) * scenario.slot_s]
        assert (np.subtract(next_s, earliest_s) > -SLACK_S).all()


@settings(max_examples=15)
@given(worlds())
def test_every_controller_meets_the_same_world(world):
    world["uavs"].pop("battery_j", None)
    one, other = at_random(world, 1), at_random(world, 2)
    for table in ("events", "positions", "edges"):
        assert getattr(one, table, pd.DataFrame()).equals(getattr(other, table, pd.DataFrame()))
    table, column = ("devices", "gain") if "devices" in world else ("uavs", "task_bits")
    assert getattr(one, table)[column].equals(getattr(other, table)[column])


def test_a_failure_cuts_its_cell_at_that_instant():
    # Each cell has one device, a WPT phase of 0.5 s and an upload of 0.5 s. The last UAV fails halfway through that.
    count = 3
    world = {"slots": 1, "slot_s": 1.0, "uavs": {"count": count}, "devices": {"count": count}}
    run = simulate(world | {"events": [{"at_s": 0.75, "kind": "uav_fails", "uav": count - 1}]})
    assert_allclose(run.devices.airtime_share, [0.5] * (count - 1) + [0.25])


def test_a_battery_that_lasts_changes_no_tiers_results():
    plain = simulate("two_tier", ["slots=20"])
    changing = simulate("two_tier", ["slots=20", "uavs.battery_j=1e9"])
    for table in ("slots", "uavs", "pieces", "devices"):
        expected = getattr(plain, table)
        pd.testing.assert_frame_equal(getattr(changing, table)[expected.columns], expected, check_exact=True)
