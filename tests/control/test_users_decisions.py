import numpy as np
import pytest

from sim.control import UsersDecision
from sim.errors import RunError
from tests.engine.users import line, play

# UAV 0 hears both users, UAV 1 is linked to it, and UAV 2 is down.
WORLD = line(3, positions_m=[[0, 0, 0]] * 2, range_m=50) | {
    "queueing": "none",
    "events": [{"at_s": 0, "kind": "uav_fails", "uav": 2}],
}


@pytest.mark.parametrize(
    ("decision", "words"),
    [
        ([0], r"server has the shape \(1,\), but must have \(2,\)"),
        ("near", "server is 'near', but must be real numbers"),
        ([0, 3], "task 1 of user 1 has server = 3, but it must be a whole number from -1 .* to 2"),
        ([0, 0.5], "task 1 of user 1 has server = 0.5"),
        ([np.nan, 0], "task 0 of user 0 has server = nan"),
        ([0, 2], "task 1 of user 1 has server = 2, but that node is down"),
        (UsersDecision(1, [0, 1]), "task 1 of user 1 has access = 1, but it must be a node where seen.gain"),
        (UsersDecision([1, 2], 0), "task 1 of user 1 has server = 2, but no route leads there"),
        (UsersDecision(0, offloaded=[1, 1.1]), "task 1 of user 1 has offloaded = 1.1"),
        (UsersDecision(0, offloaded=[np.nan, 1]), "task 0 of user 0 has offloaded = nan"),
        (UsersDecision(-1, cpu_hz=[1e9, 2e9]), r"task 1 of user 1 has cpu_hz = 2e\+09, .* at most 1e\+09"),
        (UsersDecision(-1, cpu_hz=1e-300), "task 0 of user 0 has cpu_hz = 1e-300"),
        (UsersDecision(0, power_w=[0, 0.1]), "task 0 of user 0 has power_w = 0, but it must be above 0"),
        (UsersDecision(0, airtime_share=0.6), "airtime_share = 0.6, but those at node 0 sum to 1.2"),
        (UsersDecision(1, cpu_share=[0.5, 0.6]), "cpu_share = 0.5, but those at node 1 sum to 1.1"),
    ],
)
def test_a_wrong_decision_is_refused_with_its_slot_and_task(decision, words):
    with pytest.raises(RunError, match=f"slot 0: .*{words}"):
        play(WORLD, lambda seen: decision)


def test_a_whole_task_cannot_be_cut():
    with pytest.raises(RunError, match=r"offloaded = 0\.5, but it must be 0 or 1"):
        play(WORLD, lambda seen: UsersDecision(0, offloaded=0.5), {"users.tasks.divisible": False})


def test_whole_tasks_share_a_node_as_the_roots_of_their_sizes_are():
    keys = {"users.tasks.divisible": False, "users.tasks.size_mbit": [0.25, 1.0]}
    tasks = play(WORLD, lambda seen: [0, 0], keys).tasks
    assert [*tasks.airtime_share, *tasks.cpu_share] == pytest.approx([1 / 3, 2 / 3] * 2)


def test_with_queues_what_is_left_out_is_the_whole_task_at_full_effort():
    tasks = play(WORLD, lambda seen: [0, -1], {"queueing": "fifo"}).tasks
    assert tasks[["offloaded", "power_w", "cpu_hz"]].to_numpy().tolist() == [[1, 0.1, 0], [0, 0, 1e9]]
