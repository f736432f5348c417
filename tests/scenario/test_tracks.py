from datetime import datetime

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sim import api
from sim.errors import InputError
from sim.scenario import load
from tests.scenario.reading import CASES, MILLIDEGREE_M, SWARM, at, stored_and_loaded
from tests.worlds import first_cells

HEADER = "time_s,uav,x_m,y_m,z_m\n"
LATE = HEADER + "28800,0,0,0,50\n28820,0,200,0,50\n"


@pytest.fixture
def tracked(saved):
    def tracked(text, start_s=None, **file):
        motion = {"track": {"file": saved(text), **file}} | ({} if start_s is None else {"start_s": start_s})
        return load(SWARM, {"uavs.motion": motion})

    return tracked


@pytest.mark.parametrize(
    "text",
    [
        "0,1,5,6,70\n2.5,1,8,9,70\n",
        "Flight log\nZ (m);Y (m);X (m);UAV;Time (s)\r\n70;9;8;1;2,5\r\n70;6;5;1;0\r\n",
        "t,uav,x,y,z,note\ns,-,m,m,m,-\n0,1,5,6,70,take-off\n2.5,1,8,9,70,\n",
        "t,uav,x,y,z,note\n0,1,5,6,70,go\n2.5,1,8,9,70,land; stop\n",
        "t;uav;x;y;z;note\n0;1;5;6;70;take off, go\n2.5;1;8;9;70;\n",
        "Time,UAV,X,Y,Altitude\nseconds,#,metres,metres,metres\n0,1,5,6,70\n2.5,1,8,9,70\n",
        ",time_s,uav,x_m,y_m,z_m\n0,0,1,5,6,70\n1,2.5,1,8,9,70\n",
        "t,uav,x,y,z\nms,-,km,km,km\n0,1,0.005,0.006,0.07\n2500,1,0.008,0.009,0.07\n",
        "id,uav,t,x,y,z\n7,uav1,0,5,6,70\n8,uav1,2.5,8,9,70\n",
        "0e0 1.000000e+00 5 6 70\n2.5 1.0 8 9 70\n",
        HEADER + "1700000000,1,5,6,70\n1700000002.5,1,8,9,70\n",
        "timestamp,uav,x,y,z\n2024-02-29T23:59:59Z,1,5,6,70\n2024-03-01T02:00:01.5+02:00,1,8,9,70\n",
        HEADER + "0,1,5,6,70\n0,1,5.5,6,70\n2.5,1,8,9,70\n2.5,1,8,9,70\n",
    ],
)
def test_a_track_is_read_by_its_columns_names(tracked, text):
    uavs = tracked(text).uavs
    for time_s, point_m in ((0, [5, 6, 70]), (1.25, [6.5, 7.5, 70]), (9, [8, 9, 70])):
        assert_allclose(at(uavs, time_s), [[0, 0, 100], point_m])


@pytest.mark.parametrize(
    ("text", "file"),
    [
        ("7,01/02/2024 10:00:00,20,0\n7,01/02/2024 10:00:10,20.001,0\n",
         {"columns": {"time": 2, "longitude": 3, "latitude": 4}, "time_format": "%d/%m/%Y %H:%M:%S"}),
        ("TimeUS,Lat,Lng\n0,0,20\n10000000,0,20.001\n", {}),
        ("a,b,c\n0,0,200000000\n10,0,200010000\n",
         {"columns": {"time_s": "A", "latitude_e7": "b", "longitude_e7": "c"}}),
        ("t,x,y\ns,°,°\n0,20,0\n10,20.001,0\n", {"columns": {"longitude": "x", "latitude": "y"}}),
        ("t,lat,lon,alt\n0,0,20,684\n10,0,20.001,684\n", {"ground_m": 584}),
        ("t,lat,lon,h [ft]\n0,0,20,328.084\n10,0,20.001,328.084\n", {"columns": {"z": "h"}}),
    ],
)  # fmt: skip
def test_a_log_of_one_uav_is_read_in_degrees_and_stored_in_metres(tracked, tmp_path, text, file):
    scenario = tracked(text, **file)
    stored = stored_and_loaded(scenario, tmp_path)
    assert_allclose(at(scenario.uavs, 5)[0], [MILLIDEGREE_M / 2, 0, 100], atol=1e-4)
    assert (at(stored.uavs, 5) == at(scenario.uavs, 5)).all()
    assert stored.settings.origin_deg == pytest.approx((0, 20))
    assert not scenario.inputs.warnings


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("t,uav,x,y,z\ns,-,(yd),(yd),(yd)\n0,1,5,6,7\n", {}, r"x_m = NAME.*x \(yd\)"),
        ("0,0,144.96,-37.81,40\n9,0,144.97,-37.82,40\n", {}, "look like degrees"),
        ("t,x,y\n0,179.999,-17\n9,-179.999,-17\n", {}, "look like degrees"),
        ("t,uav,x,y,z\ns,-,°,°,m\n0,0,20,0,40\n", {}, "in degrees"),
        ("t,lat,lon\n0,144.96,-37.81\n", {}, "line 2.*swapped"),
        ("t,lat,lon\n0,47.4,8.5\n1,8.5,47.4\n", {}, "line 3.*400 km from the origin"),
        (LATE, {"start_s": 28820}, "no UAV would move"),
        (LATE + "0,1,5,5,50\n", {}, "no UAV would move"),
        (HEADER + "-30,0,0,0,50\n-10,0,200,0,50\n", {}, "such as -30"),
        ("t,x,y\n1700000000000,0,0\n1700000001000,9,0\n", {}, "time_ms"),
        ("t,x,y\n01/02/2024 10:00,0,0\n01/02/2024 10:01,9,0\n", {}, "line 2.*time_format"),
        ("t,x,y\n2024-01-02 10:00,0,0\nnow,9,0\n", {}, "line 3"),
        ("t,taxi,x,y\n0,a,0,0\n0,b,900,0\n", {}, "two places at 0 s.*uav = NAME"),
        ("t,id,x,y\n0,a,0,0\n0,b,9,0\n0,c,5,0\n", {}, r"3 UAVs, from a to c, but uavs\.count is 2"),
        ("t,x,y,h [ft]\n0,0,0,9\n", {"columns": {"z_m": "h [ft]"}}, "Call it z_ft"),
        ("t,x,y\n0,0,0\n", {"columns": {"time_s": 0}}, "number from 1 to 3"),
        ("t,x,y\n0,0,0\n", {"columns": {"lattitude": "y"}}, "Did you mean latitude"),
        ("t,x,y\n0,0,0\n", {"columns": {"time_s": "when"}}, "Its columns are: t, x, y"),
    ],
)
def test_a_track_that_would_mislead_gets_its_cause_and_remedy(tracked, text, keys, message):
    with pytest.raises(InputError, match=message):
        tracked(text, **keys)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("t,lat,lon,alt\n0,0,20,684\n", "never lower than 684 m"),
        ("t,lat,lon\n0,,\n1,0,0\n2,47.4,8.5\n", "2 rows without a GPS fix"),
        ("t,x,y,OSD.height\n0,0,20,30\n", "unread column 'osd.height'"),
        ("t,taxi,x,y\n0,a,0,0\n1,b,900,0\n", "speed of 900 m/s"),
    ],
)
def test_a_doubtful_track_loads_with_a_warning(tracked, text, warning):
    assert warning in api.check(tracked(text)).warnings[0]


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("t,uav,x,y,z\n0,0,20,0,2\n5,0,21,0,2\n", {}),
        ("t,uav,x,y,z\n0,0,20,0,2\n5,0,20.01,0,2\n", {"columns": {"x_m": "x", "y_m": "y"}}),
        (HEADER + "0,0,20,0,2\n5,0,20.01,0,2\n", {}),
        (HEADER + "28800,0,20,0,2\n", {}),
        (HEADER + "50,0,20,0,2\n60,0,90,0,2\n", {"start_s": 0}),
        (
            "t,x,y,z\n2024-01-01 10:00,0,0,2\n2024-01-01 10:02,40,0,2\n",
            {"start_s": datetime(2024, 1, 1, 10, 1)},
        ),
    ],
)
def test_a_track_that_is_small_still_or_meant_to_wait_loads_and_is_stored(tracked, tmp_path, text, keys):
    assert_allclose(at(stored_and_loaded(tracked(text, **keys), tmp_path).uavs, 0)[0], [20, 0, 2])


@pytest.mark.parametrize(
    ("ids", "first_x_m"), [("6,7", 1), ("n10,n9", 2), ("b,B", 2), ("f.1,f.10", 1), ("1,0", 2)]
)
def test_ids_may_be_text_or_start_anywhere(tracked, ids, first_x_m):
    one, other = ids.split(",")
    assert at(tracked(f"t,id,x,y\n0,{one},1,0\n0,{other},2,0\n").uavs, 0)[0, 0] == first_x_m


def test_a_list_gives_each_uav_its_file_on_one_clock_and_one_map(saved):
    first = saved("time,lat,lon\n2024-01-01 10:00:00,0,20\n2024-01-01 10:00:10,0,20.001\n", "a.csv")
    second = saved("time,lat,lon\n2024-01-01 10:00:10,0,20.002\n2024-01-01 10:00:20,0,20\n", "b.csv")
    uavs = load(SWARM, {"uavs.motion.track": [first, second]}).uavs
    assert_allclose(at(uavs, 10)[:, 0], np.array([1, 2]) * MILLIDEGREE_M)


def test_the_case_of_degrees_is_refused_and_its_remedy_works():
    with pytest.raises(InputError, match=r"look like degrees.*longitude = 3, latitude = 4"):
        load(CASES / "degrees.toml")
    uavs = load(CASES / "degrees.toml", "uavs.motion.track.columns={ longitude = 3, latitude = 4 }").uavs
    assert_allclose(at(uavs, 0), [[0, 0, 40], [1113.19, 0, 40]], atol=0.01)


def test_the_late_case_is_refused_and_then_flown_from_its_start(tmp_path):
    with pytest.raises(InputError, match=r"Set uavs.motion.start_s .* such as 28800"):
        load(CASES / "late.toml")
    result = api.run(
        CASES / "late.toml", overrides=["uavs.motion.start_s=28800", "bounds=false"], out=tmp_path
    )
    # Zeng, Xu and Zhang's power at 10 m/s
    assert result.metrics["energy_flight_j"] == pytest.approx(126.03, abs=0.01)


def test_the_case_of_a_log_needs_its_columns_and_check_says_what_it_read():
    with pytest.raises(InputError, match=r"columns = .*custom\.updatetime"):
        load(CASES / "log.toml")
    columns = {"time": "CUSTOM.updateTime", "latitude": "OSD.latitude", "longitude": 4, "z_m": "OSD.height"}
    scenario = load(CASES / "log.toml", {"uavs.motion.track.columns": columns})
    assert_allclose(at(scenario.uavs, 5), [[55.66, 0, 10]], atol=0.005)
    said = api.check(scenario).facts["uavs.motion.track"]
    for fact in (
        "UAV 0",
        "x 0 to 111.3 m",
        "0 to 10 s from 2020-01-01T12:00:00Z",
        "11.1 m/s",
        "longitude 20.0",
    ):
        assert fact in said


def test_only_a_device_that_the_track_leaves_out_needs_a_distance():
    (cell,) = first_cells(load(CASES / "tracked_device.toml"))
    assert cell.gain == pytest.approx([4.11 * (3e8 / (4 * np.pi * 915e6 * 5)) ** 2.8], rel=1e-9)
    with pytest.raises(InputError, match=r"device 1 is placed by devices\.distance_m"):
        load(CASES / "tracked_device.toml", {"devices.count": 2})
