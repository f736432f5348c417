import pytest

from sim import api
from sim.errors import InputError
from sim.scenario import dump, load

HEADER = "time_s,uav,x_m,y_m,z_m\n"
LATE = HEADER + "28800,0,0,0,50\n28820,0,200,0,50\n"


@pytest.fixture
def tracked(tmp_path):
    def tracked(text, table="uavs", **motion):
        (tmp_path / "track.csv").write_bytes(text.encode())
        world = {"slots": 20, "slot_s": 1.0, "uavs": {"count": 2}, "links": {}, "tasks": {"size_mbit": 1}}
        return load(world, {f"{table}.motion": {"track": tmp_path / "track.csv", **motion}})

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
    ],
)
def test_a_track_is_read_by_its_columns_names(tracked, text):
    paths = tracked(text).uavs.motion
    assert paths.time_s.tolist() == [0, 0, 2.5]
    assert paths.point_m.tolist() == [[0, 0, 100], [5, 6, 70], [8, 9, 70]]


@pytest.mark.parametrize(
    ("text", "motion", "message"),
    [
        ("t,uav,x,y,z\ns,-,km,km,km\n0,1,5,6,7\n", {}, "named x_m"),
        ("time,id,x,y,altitude\n0,0,20.00,0.0,40\n0,1,20.01,0.0,40\n", {}, "look like degrees.*in_metres"),
        ("0,0,144.96,-37.81,40\n9,0,144.97,-37.82,40\n", {}, "look like degrees"),
        ("t,uav,Longitude,Latitude,z\n0,0,20,0,40\n", {}, "in degrees"),
        ("t,uav,x,y,z\ns,-,°,°,m\n0,0,20,0,40\n", {}, "in degrees"),
        (LATE, {}, r"Set uavs.motion.start_s .* such as 28800"),
        (LATE, {"start_s": 28820}, "no UAV would move"),
        (LATE + "0,1,5,5,50\n", {}, "no UAV would move"),
        (HEADER + "-30,0,0,0,50\n-10,0,200,0,50\n", {}, "such as -30"),
        (HEADER + "1700000000,0,0,0,50\n1700000020,0,9,0,50\n", {}, "such as 1700000000"),
    ],
)
def test_a_track_that_would_mislead_gets_its_cause_and_remedy(tracked, text, motion, message):
    with pytest.raises(InputError, match=message):
        tracked(text, **motion)


@pytest.mark.parametrize(
    ("text", "motion"),
    [
        ("t,uav,x,y,z\n0,0,20,0,2\n5,0,21,0,2\n", {}),
        ("t,uav,x,y,z\n0,0,20,0,2\n5,0,20.01,0,2\n", {"in_metres": True}),
        (HEADER + "0,0,20,0,2\n5,0,20.01,0,2\n", {}),
        (HEADER + "28800,0,20,0,2\n", {}),
        (HEADER + "50,0,20,0,2\n60,0,90,0,2\n", {"start_s": 0}),
    ],
)
def test_a_track_that_is_small_still_or_meant_to_wait_loads_and_is_stored(tracked, tmp_path, text, motion):
    (tmp_path / "traces").mkdir()
    for name, content in dump(tracked(text, **motion), {}).items():
        (tmp_path / name).write_bytes(content)
    assert load(tmp_path / "scenario.toml").uavs.motion.point_m[0].tolist() == [20, 0, 2]


def test_a_track_is_flown_from_its_start(tracked, tmp_path):
    result = api.run(tracked(LATE, start_s=28800), overrides=["uavs.count=1"], out=tmp_path / "run")
    # Zeng, Xu and Zhang's power at 10 m/s
    assert result.metrics["energy_flight_j"] == pytest.approx(126.03, abs=0.01)


def test_only_a_device_that_the_track_leaves_out_needs_a_distance(tmp_path):
    (tmp_path / "walk.csv").write_text("time_s,device,x_m,y_m,z_m\n0,0,3,0,0\n2,0,0,3,0\n")
    world = {
        "uavs": {"positions_m": [[0, 0, 4]]},
        "devices": {"count": 1, "motion": {"track": tmp_path / "walk.csv"}},
    }
    assert load(world).devices.position_m.tolist() == [[3, 0, 0]]
    with pytest.raises(InputError, match=r"device 1 is placed by devices\.distance_m"):
        load(world, {"devices.count": 2})
