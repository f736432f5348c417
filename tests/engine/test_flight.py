"""The flight tier: velocities, limits, and what follows from a flight."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sim.errors import RunError
from sim.scenario import load
from tests.flights import field, fly


def always(*velocity):
    return lambda seen: [velocity]


def test_a_velocity_moves_a_uav_for_the_next_slot_until_it_meets_the_edge():
    run = fly(field(), velocity=always(5, 0))
    assert run.path_m[:, 0].tolist() == [[x, 0, 3] for x in (0, 10, 20, 25, 25)]
    assert run.uavs.vx_m_per_s.tolist() == [5, 5, 2.5, 0]
    distance_m = np.hypot([20, 10, 0, 5], 3)
    assert run.devices.gain.tolist() == pytest.approx(4.11 * (3e8 / (4 * np.pi * 915e6 * distance_m)) ** 2.8)
    assert run.uavs.flight_j[3] == pytest.approx(2 * (79.86 + 88.63))
    assert run.uavs.flight_j[0] == pytest.approx(2 * 143.6, abs=0.1)  # 80.28 + 62.18 + 1.16 W at 5 m/s


def test_altitude_changes_only_within_its_range():
    assert set(fly(field(), velocity=always(0, 0, 2)).path_m[:, 0, 2]) == {3}
    assert fly(field(altitude_range_m=[2, 9]), velocity=always(0, 0, 2)).path_m[:, 0, 2].tolist() == [
        3,
        7,
        9,
        9,
        9,
    ]


def test_a_uav_turns_home_as_late_as_it_can():
    run = fly(field(return_home=True), overrides={"slots": 6}, velocity=always(0, 5))
    assert run.path_m[:, 0, 1].tolist() == [0, 10, 20, 30, 20, 10, 0]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(1, 12), st.floats(0.1, 30), st.integers(0, 99))
def test_any_flight_keeps_to_the_limits_and_ends_at_home(slots, speed, seed):
    world = field(return_home=True, altitude_range_m=[1, 6], max_speed_m_per_s=speed)
    path_m = fly(world, "flight=random", {"slots": slots, "bounds": False}, seed).path_m[:, 0]
    assert np.linalg.norm(np.diff(path_m, axis=0), axis=1).max() <= 2 * speed * (1 + 1e-9)
    assert (path_m >= [-1e-9, -50, 1]).all() and (path_m <= [25, 50, 6]).all()
    assert path_m[-1] == pytest.approx([0, 0, 3], abs=1e-6)


@pytest.mark.parametrize(
    ("velocity", "message"),
    [
        ((4, 4), r"slot 0: UAV 0's speed is 5.656854 m/s, but uavs.max_speed_m_per_s is 5\."),
        ((1e200, 0), "UAV 0's speed is inf m/s"),
        ((np.nan, 0, 0), r"UAV 0's velocity is \[nan, 0.0, 0.0\], but must be finite"),
        ((1, 1, 1, 1), r"has the shape \(1, 4\), but must have \(1, 3\)"),
    ],
)
def test_a_velocity_that_cannot_be_flown_stops_the_run(velocity, message):
    with pytest.raises(RunError, match=message):
        fly(field(), velocity=always(*velocity))


def test_slots_that_begin_with_two_uavs_too_close_are_counted():
    world = field(positions_m=[[0, 0, 3], [0, 20, 3]], min_separation_m=10)
    run = fly(world, overrides={"slots": 7}, velocity=lambda seen: [[0, 2.5], [0, 0]])
    assert run.slots.too_close.tolist() == [False] * 3 + [True] * 3 + [False]  # 20, 15, 10, 5, 0, 5 and 10 m
    assert run.metrics["separation_violations"] == 3


def test_a_uav_whose_battery_empties_flies_no_further():
    run = fly(field(battery_j=450, wpt_power_w=0), velocity=always(0, 5))  # 287 J a slot
    assert run.path_m[:, 0, 1].tolist() == [0, 10, 10, 10, 10]
    assert run.uavs.vy_m_per_s.tolist() == [5, 0, 0, 0]
    assert run.uavs.flight_j.sum() == pytest.approx(450)


def test_follow_takes_each_uav_to_the_nearer_of_two_crowds():
    world = field(positions_m=[[10, 10, 3], [10, -10, 4]])
    world["devices"]["positions_m"] = [[x, y, 0] for x in (4, 8) for y in (-31, -29, 27, 33)]
    assert fly(world, "follow").path_m[-1] == pytest.approx(np.array([[6, 30, 3], [6, -30, 4]]))


@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        ("wpt_field", {"links": {"range_m": 20.0}, "uavs.battery_j": 1e5, "uavs.altitude_range_m": [2, 5]}),
        ("hotspots", {"users.radio.fading": "rician", "controllers.users": "co", "bounds": False}),
        ("hotspots_queued", {"uavs.battery_j": 1e5, "links.range_m": 51.0}),
    ],
)
def test_a_flight_replayed_as_a_track_gives_identical_tables(name, overrides, tmp_path):
    scenario = load(name, overrides | {"slots": 12})
    flown = fly(scenario, "flight=random")
    slot, uav = np.indices(flown.path_m.shape[:2]).reshape(2, -1)
    points = dict(zip(("x_m", "y_m", "z_m"), flown.path_m.reshape(-1, 3).T, strict=True))
    pd.DataFrame({"time_s": slot * scenario.slot_s, "node": uav} | points).to_csv(
        tmp_path / "t.csv", index=False
    )
    track = {"track": str(tmp_path / "t.csv")}
    replayed = fly(scenario, overrides={"uavs.motion": track, "controllers.flight": None})
    assert replayed.scenario.flight is None and replayed.tables.keys() == flown.tables.keys()
    for table, frame in replayed.tables.items():
        pd.testing.assert_frame_equal(flown.tables[table][frame.columns], frame, check_exact=True)
