import pytest
from numpy.testing import assert_allclose

from sim import api
from sim.errors import InputError
from sim.scenario import load
from tests.scenario.reading import (
    CASES,
    MILLIDEGREE_M,
    REFERENCE,
    SWARM,
    at,
    needs_samples,
    stored_and_loaded,
)
from tests.worlds import simulate

GPX = """<?xml version="1.0"?>
<gpx xmlns="http://www.topografix.com/GPX/1/1" version="1.1">
<metadata><time>2020-01-01T00:00:00Z</time></metadata>
<wpt lat="0" lon="19"/>
<trk><name>a</name>
<trkseg><trkpt lat="0" lon="20"><ele>500</ele><time>2024-05-01T10:00:00Z</time></trkpt></trkseg>
<trkseg><trkpt lat="0" lon="20.001"><!-- top --><ele>540</ele><time>2024-05-01T10:00:10Z</time></trkpt></trkseg>
</trk>
<trk><trkseg><trkpt lat="0" lon="20.002"><ele>510</ele><time>2024-05-01T10:00:03Z</time></trkpt></trkseg></trk>
</gpx>"""


def fcd(*steps):
    """Each step lists the ids that are there, one letter each."""
    text = ""
    for time, step in enumerate(steps):
        vehicles = "".join(f'<vehicle id="{name}" x="{time}" y="1"/>' for name in step)
        text += f'<timestep time="{time}">{vehicles}</timestep>'
    return f"<fcd-export>{text}</fcd-export>"


def test_in_the_case_of_ns2_an_order_cuts_the_last_one_short():
    devices = load(CASES / "ns2.toml").devices
    places = [at(devices, time_s)[0, :2] for time_s in (1, 5, 7, 9, 10)]
    assert_allclose(places, [(0, 0), (12, 16), (12, 8), (12, 0), (12, 0)], atol=1e-9)


def test_an_ns2_node_waits_between_orders_and_stops_at_a_speed_of_zero(saved):
    text = (
        "# two orders\n$node_(4) set X_ 0\n$node_(4) set Y_ 0\n$god_ set-dist 0 1 2\n"
        '$ns_ at 12 "$node_(4) setdest 0 0 0"\n$ns_ at 10 "$node_(4) setdest 10 50 5"\n'
        '$ns_ at 0 "$node_(4) setdest 10 0 5"\n'
    )
    uavs = load(SWARM, {"uavs.motion.track": saved(text)}).uavs
    assert_allclose(
        [at(uavs, time_s)[0] for time_s in (1, 9, 19)], [(5, 0, 100), (10, 0, 100), (10, 10, 100)]
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('$ns_ at 3 "$node_(0) set X_ 9"', "jump.*line 5"),
        ('$ns_ at 3 "$node_(0) setdest 1,5 2 3"', "line 5"),
        ('$ns_ at 3 "$node_(1) setdest 1 2 3"', "where node 1 starts"),
    ],
)
def test_a_faulty_ns2_line_is_named(saved, line, message):
    with pytest.raises(InputError, match=message):
        load(SWARM, {"uavs.motion.track": saved((CASES / "walk.ns_movements").read_text() + line)})


@needs_samples
def test_cores_sample_has_ids_from_six_and_unsorted_times():
    devices = load({"devices": {"count": 4, "motion": {"track": REFERENCE / "core/sample1.scen"}}}).devices
    # Node 6 heads from (780, 228) for (500, 178) at 25 m/s from 1 s, until an order at 10 s.
    share = 9 * 25 / (280**2 + 50**2) ** 0.5
    assert_allclose(at(devices, 10)[0], [780 - 280 * share, 228 - 50 * share, 0])


def test_gpx_has_a_node_for_each_track_and_heights_above_its_lowest_point(saved):
    path, east_m = saved(GPX, "walk.GPX"), [MILLIDEGREE_M / 2, 2 * MILLIDEGREE_M]
    assert_allclose(
        at(load(SWARM, {"uavs.motion.track": path}).uavs, 5).T, [east_m, [0, 0], [20, 10]], atol=1e-6
    )
    walkers = load({"devices": {"count": 2, "motion": {"track": path}}}).devices
    assert_allclose(at(walkers, 5).T, [east_m, [0, 0], [0, 0]], atol=1e-6)


def test_gpx_waypoints_are_positions_but_no_track(saved):
    path = saved('<gpx><wpt lat="0" lon="20"/><wpt lat="0" lon="20.001"/></gpx>', "masts.gpx")
    assert_allclose(load({"devices": {"positions": path}}).devices.position_m[:, 0], [0, MILLIDEGREE_M])
    with pytest.raises(InputError, match=r"no value in line 1.*\(time\)"):
        load(SWARM, {"uavs.motion.track": path})


def test_in_the_case_of_fcd_a_vehicle_is_absent_until_it_appears():
    run = simulate(CASES / "fcd.toml")
    assert at(run.scenario.devices, 1)[0].tolist() == [2, 0, 0]
    assert (run.devices.query("device == 1").bits > 0).tolist() == [False, False, True]


def test_a_user_has_tasks_only_in_the_steps_that_list_it_whatever_is_scheduled(saved, tmp_path):
    steps = ["a", "ab", "b", "b", "ab", "", "a"]
    users = {"count": 2, "motion": {"track": saved(fcd(*steps), "fcd.xml")}}
    scenario = load({"slots": 7, "users": users, "events": [{"at_s": 3, "kind": "user_on", "user": 0}]})
    for one in (scenario, stored_and_loaded(scenario, tmp_path)):
        tasks = api.run(one, "lc", overrides=["bounds=false"], out=tmp_path / str(id(one))).table("tasks")
        assert ["".join("ab"[user] for user in tasks[tasks.slot == slot].user) for slot in range(7)] == steps


def test_a_run_that_starts_in_the_middle_has_who_is_there_then(saved):
    motion = {"track": saved(fcd("a", "b", "b", "bc", "c"), "fcd.xml"), "start_s": 2}
    events = load(SWARM, {"uavs.count": 3, "uavs.motion": motion}).events
    expected = [(0, "uav_fails", 0), (0, "uav_fails", 2), (1, "uav_returns", 2), (2, "uav_fails", 1)]
    assert [(event.time_s, event.kind, event.node) for event in events] == expected


def test_fcd_in_degrees_is_refused_until_it_is_declared(saved):
    path = saved(fcd("a", "a").replace('x="', 'x="20.00').replace('y="1"', 'y="0"'), "geo.xml")
    with pytest.raises(InputError, match="look like degrees"):
        load(SWARM, {"uavs.motion.track": path})
    track = {"file": path, "columns": {"longitude": "x", "latitude": "y"}}
    assert at(load(SWARM, {"uavs.motion.track": track}).uavs, 1)[0, 0] == pytest.approx(MILLIDEGREE_M)


@pytest.mark.parametrize("kind", ["another file", "expansion"])
def test_xml_can_neither_read_other_files_nor_expand(saved, kind):
    entities = {
        "another file": f'<!ENTITY e9 SYSTEM "{saved("2024-05-01T10:00:00Z", "other.txt").as_uri()}">',
        "expansion": '<!ENTITY e0 "ha">'
        + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9)),
    }
    text = f'<!DOCTYPE gpx [{entities[kind]}]><gpx><wpt lat="0" lon="0"><time>&e9;</time></wpt></gpx>'
    with pytest.raises(InputError, match=r"DOCTYPE|entity amplification"):
        load(SWARM, {"uavs.motion.track": saved(text, "a.gpx")})
