import pytest

from sim import api
from tests.worlds import pair


@pytest.mark.parametrize(
    ("queueing", "limit_s", "verdict"),
    [
        ("none", 2.41, "can be met"),  # 4 Mbit over routes of 1 and 2/3 Mbit/s take 2.4 s
        ("none", 2.39, "impossible"),
        ("fifo", 2.99, "impossible"),  # (4² + 2² + 2²)/2 over 4 Mbit
        ("fifo", 3.01, "met by URM"),  # half ends at 2 s, and half at 4 s
        ("shared", 3.01, "unknown"),
    ],
)
def test_the_limit_is_judged_as_by_hand(queueing, limit_s, verdict):
    assert (
        api.check(pair(queueing=queueing), overrides=[f"tasks.latency_limit_s={limit_s}"]).limit.verdict
        == verdict
    )


def test_one_overloaded_uav_is_found_in_a_swarm_with_capacity_to_spare():
    world, fast = pair(slot_s=2.0), "uavs.cpu_ghz=[1, 100]"
    assert not api.check(world, overrides=[fast]).warnings
    assert "can take 3.5" in api.check(world, overrides=[fast, "links.rate_mbps=0.5"]).warnings[0]


def test_cells_that_would_upload_nothing_are_pointed_out():
    assert not api.check("two_tier").warnings
    assert "would upload nothing" in api.check("two_tier", overrides=["devices.distance_m=15"]).warnings[0]


def test_a_split_graph_is_described():
    assert "14 directed links" in api.check("six_uav", overrides=["links.range_m=100"]).facts["Swarm"]
    assert "in 6 separate groups" in api.check("six_uav", overrides=["links.range_m=99"]).facts["Swarm"]


@pytest.mark.parametrize("battery", [{"users.battery_j": 2}, {"uavs.battery_j": 500}])
def test_batteries_that_the_sample_drains_do_not_change_what_is_said_of_users(battery):
    said = api.check("one_uav", overrides={"slots": 20} | battery).facts["Users"]
    assert said.startswith("10, with 5 tasks a second") and said.endswith("in range for 0.0 % of them")
