import pytest

from sim.errors import InputError
from sim.scenario import load

FLOWN = {"area_m": [[-10, 300], [0, 200]], "uavs.max_speed_m_per_s": 15}


def test_each_uav_keeps_its_altitude_without_a_range():
    flight = load("six_uav", FLOWN).flight
    assert flight.low_m.tolist() == [[-10, 0, 100]] * 6
    assert flight.high_m.tolist() == [[300, 200, 100]] * 6
    assert load("six_uav").flight is None


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"uavs.max_speed_m_per_s": 15}, "no area to fly over"),
        ({"uavs.return_home": True}, "no effect without uavs.max_speed_m_per_s"),
        (FLOWN | {"uavs.max_speed_m_per_s": 0}, "uavs.max_speed_m_per_s gives 0"),
        (FLOWN | {"area_m": [[0, 150], [0, 200]]}, "UAV 2 starts at x = 200 m, but area_m allows 0 to 150"),
        (FLOWN | {"uavs.altitude_range_m": [20, 80]}, "z = 100 m, but uavs.altitude_range_m allows 20 to 80"),
        (FLOWN | {"uavs.altitude_range_m": [-5, 180]}, "below the ground"),
    ],
)
def test_limits_that_cannot_hold_are_refused(overrides, message):
    with pytest.raises(InputError, match=message):
        load("six_uav", overrides)


def test_a_route_given_as_an_override_replaces_the_limits():
    flown = load("six_uav", FLOWN | {"uavs.return_home": True})
    routed = load(flown, {"uavs.motion": {"offsets_m": [[1, 0, 0]]}})
    assert routed.flight is None and routed.uavs.motion
