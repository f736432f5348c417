import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

from sim import api
from sim.errors import InputError
from sim.scenario import load
from tests.scenario.reading import MILLIDEGREE_M, REFERENCE, needs_samples, stored_and_loaded


def earth_centred_m(latitude, longitude):
    """Points on WGS 84. Over 50 km, the chord between two is the geodesic to 3 parts in a million."""
    north, east, eccentricity2 = np.radians(latitude), np.radians(longitude), 0.00669437999014
    radius_m = 6378137 / np.sqrt(1 - eccentricity2 * np.sin(north) ** 2)
    axes = [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), (1 - eccentricity2) * np.sin(north)]
    return np.transpose(radius_m * np.array(axes))


@given(
    latitude=st.floats(-89.8, 89.8),
    longitude=st.floats(-180, 180),
    origin_south_deg=st.sampled_from([0, 3.3]),
)
@example(latitude=-17, longitude=180, origin_south_deg=0)
def test_distances_are_the_geodesics_anywhere(tmp_path_factory, latitude, longitude, origin_south_deg):
    degrees = np.random.default_rng(0).uniform(-0.15, 0.15, (6, 2)) + np.array([latitude, longitude])
    degrees[:, 1] = (degrees[:, 1] + 180) % 360 - 180
    path = tmp_path_factory.getbasetemp() / "degrees.csv"
    np.savetxt(path, degrees, header="lat lon")
    origin = [max(latitude - origin_south_deg, -90), longitude]
    flat_m = load({"origin_deg": origin, "devices": {"positions": path}}).devices.position_m
    assert_allclose(
        pdist(flat_m), pdist(earth_centred_m(*degrees.T)), rtol=1e-3 if origin_south_deg else 1e-5
    )


def test_x_runs_east_and_y_north_from_the_first_point_of_any_file(saved, tmp_path):
    world = {
        "uavs": {"positions": saved("lat,lon\n0,20\n", "uavs.csv"), "altitude_m": 60},
        "users": {"positions": saved("Longitude,Latitude\n20.001,0\n20,0.001\n", "users.csv")},
        "stations": {"positions": saved("name,lat,lon,height\nmast,0,19.999,25\n", "stations.csv")},
    }
    for one in (load(world), stored_and_loaded(load(world), tmp_path)):
        assert one.uavs.position_m.tolist() == [[0, 0, 60]]
        assert_allclose(one.users.position_m, [[MILLIDEGREE_M, 0, 0], [0, 110.574, 0]], atol=1e-3)
        assert_allclose(one.stations.position_m, [[-MILLIDEGREE_M, 0, 25]], atol=1e-3)


@pytest.mark.parametrize(
    "text", ["0,1\n30,40\n", "0 1 0\n30 40 0\n", "user;note;x;y\n-;;-;-\nu2;;30;40\nu1;;0;1\n"]
)
def test_positions_in_metres_set_the_count(saved, text):
    assert load({"users": {"positions": saved(text)}}).users.position_m.tolist() == [[0, 1, 0], [30, 40, 0]]


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("x,y\n0,1\n30,40\n", {"users.count": 3}, r"2 positions, but users\.count is 3"),
        ("1,5,5\n2,9,9\n3,7,7\n", {}, "may be x or the nodes' numbers"),
        ("t,id,x,y\n0,a,5,5\n1,a,9,9\n", {}, r"several rows for user a.*users\.motion\.track"),
        ("-37.81,144.96\n-37.82,144.97\n", {}, "look like degrees"),
        ("lat,lon\n1,2\n", {"origin_deg": [144.9, -37.8]}, "origin_deg should be a latitude"),
        ("x,y\n1,2\n", {"users.positions.colums": {}}, "Did you mean columns"),
    ],
)
def test_positions_that_would_mislead_get_their_cause(saved, text, keys, message):
    with pytest.raises(InputError, match=message):
        load({"users": {"positions": saved(text)}}, keys)


def test_positions_outside_the_area_get_a_warning(saved):
    scenario = load({"area_m": [[0, 10], [0, 10]], "users": {"positions": saved("x,y\n0,1\n30,4\n")}})
    assert "leaves area_m" in scenario.inputs.warnings[0]


@needs_samples
def test_the_eua_data_set_runs_as_it_is(tmp_path):
    users, sites = REFERENCE / "eua/users-melbcbd-generated.csv", REFERENCE / "eua/site-optus-melbCBD.csv"
    scenario = load(
        {"slots": 1, "bounds": False, "users": {"positions": users}, "stations": {"positions": sites}}
    )
    degrees = [
        np.loadtxt(path, delimiter=",", skiprows=1, usecols=at)
        for path, at in ((users, (0, 1)), (sites, (1, 2)))
    ]
    flat_m = np.vstack([scenario.users.position_m, scenario.stations.position_m])
    assert_allclose(pdist(flat_m), pdist(earth_centred_m(*np.vstack(degrees).T)), rtol=1e-6, atol=1e-6)
    assert len(api.run(scenario, "co", out=tmp_path).table("tasks")) == 816
