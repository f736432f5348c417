import json

import pytest
from numpy.testing import assert_allclose

from sim.errors import InputError
from sim.scenario import load
from tests.scenario.reading import CASES, REFERENCE, SWARM, at, needs_samples
from tests.scenario.reading import MILLIDEGREE_M as EAST_M

TAKE_OFF = (22, 3, 0, 0, 0, 0, 40)
EAST = (16, 3, 0, 0, 0, 20.001, 40)


@pytest.fixture(params=["waypoints", "plan"])
def flown(request, saved):
    """Rows of time, x and z, from items of command, frame, two parameters, latitude, longitude and altitude."""

    def flown(*items, home_m=300, **file):
        if request.param == "plan":
            listed = [{"command": c, "frame": f, "params": [a, b, 0, None, *at]} for c, f, a, b, *at in items]
            text = json.dumps({"mission": {"plannedHomePosition": [0, 20, home_m], "items": listed}})
        else:
            rows = enumerate([(16, 0, 0, 0, 0, 20, home_m or "nan"), *items])
            lines = [(index, 0, f, c, a, b, 0, 0, *at, 1) for index, (c, f, a, b, *at) in rows]
            text = "QGC WPL 110\n" + "\n".join("\t".join(map(str, line)) for line in lines)
        scenario = load(SWARM, {"uavs.motion.track": {"file": saved(text, "mission.txt"), **file}})
        return scenario.traces["uavs.motion.track"][["time_s", "x_m", "z_m"]].tolist()

    return flown


def test_the_case_of_a_plan_climbs_flies_returns_and_lands_once():
    uavs = load(CASES / "plan.toml").uavs
    for time_s, x_m, z_m in ((4, 0, 20), (30.264, 111.32, 40), (52.528, 0, 40), (60.53, 0, 0), (70, 0, 0)):
        assert_allclose(at(uavs, time_s), [[x_m, 0, z_m]], atol=0.01)
    faster = load(CASES / "plan.toml", ["uavs.motion.speed_m_per_s=10"]).uavs
    assert_allclose(at(faster, 15.132), [[111.32, 0, 40]], atol=0.01)


def test_the_case_of_waypoints_arrives_and_stays():
    uavs = load(CASES / "waypoints.toml").uavs
    assert_allclose(
        [at(uavs, time_s)[0, 0] for time_s in (14.132, 15.132, 24)], [101.32, 111.32, 111.32], atol=0.01
    )


LEG_S = EAST_M / 10


@pytest.mark.parametrize(
    ("items", "after_take_off"),
    [
        ([(16, 3, 7, 0, 0, 20.001, 40)], [(4 + LEG_S, EAST_M, 40), (11 + LEG_S, EAST_M, 40)]),
        ([(93, 2, 3, 0, 0, 0, 0), EAST], [(7, 0, 40), (7 + LEG_S, EAST_M, 40)]),
        ([(19, 3, 5, 0, 0, 0, 40)], [(9, 0, 40)]),
        ([(178, 2, 1, 5, 0, 0, 0), (178, 2, 1, -1, 0, 0, 0), EAST], [(4 + 2 * LEG_S, EAST_M, 40)]),
        ([(178, 2, 1, 5, 0, 0, 0), (178, 2, 1, -2, 0, 0, 0), EAST], [(4 + LEG_S, EAST_M, 40)]),
        (
            [(178, 2, 3, 2, 0, 0, 0), (21, 3, 0, 0, 0, 20.001, 0)],
            [(4 + LEG_S, EAST_M, 40), (24 + LEG_S, EAST_M, 0)],
        ),
        ([(16, 0, 0, 0, 0, 20, 370)], [(7, 0, 70)]),
        ([(17, 3, 0, 0, 0, 20.001, 40), (20, 2, 0, 0, 0, 0, 0)], [(4 + LEG_S, EAST_M, 40)]),
        ([(195, 3, 0, 0, 5, 5, 0), (206, 2, 25, 0, 0, 0, 0), EAST], [(4 + LEG_S, EAST_M, 40)]),
    ],
    ids=["hold", "delay", "loiter here", "speed", "default speed", "land", "above sea", "loiter", "camera"],
)
def test_each_command_is_flown_as_mavlink_defines_it(flown, items, after_take_off):
    assert_allclose(flown(TAKE_OFF, *items), [(0, 0, 0), (4, 0, 40), *after_take_off], atol=1e-6)


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ((177, 2, 1, 3, 0, 0, 0), r"MAV_CMD_DO_JUMP in (line 4|item 2)"),
        ((82, 3, 0, 0, 0, 20.001, 40), "MAV_CMD_NAV_SPLINE_WAYPOINT"),
        ((18, 3, 2, 0, 0, 20.001, 40), "MAV_CMD_NAV_LOITER_TURNS"),
        ((93, 2, -1, 12, 0, 0, 0), "MAV_CMD_NAV_DELAY"),
        ((9999, 2, 0, 0, 0, 0, 0), "MAV_CMD_9999"),
        ((16, 1, 0, 0, 10, 10, -5), "MAV_FRAME_LOCAL_NED"),
        ((16, 1, 0, 0, 0, 0, -5), "MAV_FRAME_LOCAL_NED"),
        ((16, 3, 0, 0, 473977418, 85455939, 40), "Give degrees"),
    ],
)
def test_what_cannot_be_flown_is_refused_by_name(flown, item, message):
    with pytest.raises(InputError, match=message):
        flown(TAKE_OFF, item)


def test_an_altitude_above_the_sea_needs_the_grounds(flown):
    with pytest.raises(InputError, match="Add ground_m"):
        flown((22, 0, 0, 0, 0, 0, 340), home_m=None)
    assert flown((22, 0, 0, 0, 0, 0, 340), home_m=None, ground_m=300)[-1] == (4, 0, 40)


def test_a_survey_is_flown_by_its_items_and_another_pattern_is_refused(saved):
    plan = json.loads((CASES / "route.plan").read_text())
    inner = {"Items": plan["mission"]["items"][1:2]}
    plan["mission"]["items"][1] = {"type": "ComplexItem", "TransectStyleComplexItem": inner}
    uavs = load(SWARM, {"uavs.motion.track": saved(json.dumps(plan))}).uavs
    assert_allclose(at(uavs, 30.264)[0], [111.32, 0, 40], atol=0.01)
    plan["mission"]["items"][1] = {"type": "ComplexItem", "complexItemType": "StructureScan"}
    with pytest.raises(InputError, match="StructureScan in item 2"):
        load(SWARM, {"uavs.motion.track": saved(json.dumps(plan))})


@needs_samples
def test_mavsdks_plan_returns_home_and_not_to_its_return_items_zeros():
    rows = load(SWARM, {"uavs.motion.track": REFERENCE / "mavsdk/example-mission.plan"}).traces[
        "uavs.motion.track"
    ]
    # By the ellipsoid's radii at 47.4° north, a degree is 111,178.6 m north and 75,490 m east.
    assert_allclose(rows[["x_m", "y_m", "z_m"]].tolist()[2], [-7.775, 106.176, 50], atol=0.01)
    assert rows[["x_m", "y_m", "z_m"]].tolist()[-2:] == [(0, 0, 50), (0, 0, 0)]


@needs_samples
def test_dronekits_mission_is_not_flown_under_the_ground():
    scenario = load(SWARM, {"uavs.motion.track": REFERENCE / "dronekit/mpmission.txt"})
    assert scenario.traces["uavs.motion.track"]["z_m"].tolist() == [0] + [100] * 7
    assert "below its home" in scenario.inputs.warnings[0]
