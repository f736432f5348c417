from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sim import api
from sim.errors import InputError
from sim.scenario import load
from sim.scenario.user_slots import user_slots
from tests.scenario.reading import CASES, REFERENCE, needs_samples, stored_and_loaded

WORLD = {"slots": 5, "bounds": False, "area_m": [[0, 100], [0, 100]], "users": {"count": 3}}


def listed(path, overrides=None, **file):
    return load(WORLD, {"users.tasks.list": {"file": path, **file}} | (overrides or {}))


def tasks_of(scenario, slots=None):
    """Rows of slot, user, arrival, bits, cycles and deadline."""
    played = islice(user_slots(scenario), slots or scenario.slots)
    return [(now.slot, *task) for now in played for task in zip(*now.tasks, strict=True)]


def test_the_case_of_a_task_list_runs_task_for_task(tmp_path):
    scenario = listed(
        CASES / "task_list.csv", columns={"user": "Job", "size_mbit": "Size", "cycles_per_bit": "Cycles"}
    )
    expected = [(1, 0, 0.2, 4e6, 12e8, 2), (1, 1, 0.7, 6e6, 30e8, 2), (2, 2, 1.4, 5e6, 20e8, 3)]
    tasks = api.run(scenario, "lc", out=tmp_path / "run").table("tasks")
    assert_allclose(tasks[["slot", "user", "created_s", "bits", "cycles", "deadline_s"]], expected)
    assert_allclose(tasks.latency_s, [0.8 + 1.2, 0.3 + 3, 0.6 + 2])  # the wait for the slot, and then 1 GHz
    assert tasks_of(stored_and_loaded(scenario, tmp_path)) == tasks_of(scenario)
    assert "3 tasks, of which the run has 3" in api.check(scenario).facts["users.tasks.list"]


@pytest.mark.parametrize(
    "text",
    [
        "time_s,user,size_mbit\n0,2,8\n1.5,0,2\n",
        "id;User;Arrival (ms);Size (MByte)\n1;n0;1500;0,25\n2;n2;0;1\n",
        "timestamp,device,bits\n2024-01-01 09:00:00,2,8e6\n2024-01-01 09:00:01.5,0,2e6\n",
        "t,user,size,cycles,deadline\ns,-,kbit,cycles,ms\n-1,1,1,500,1\n0,2,8000,4e9,1000\n1.5,0,2000,1e9,1000\n9,1,1,500,1\n",
    ],
)
def test_a_list_is_read_in_its_units_and_the_scenario_gives_what_it_lacks(saved, text):
    assert_allclose(tasks_of(listed(saved(text))), [(0, 2, 0, 8e6, 4e9, 1), (2, 0, 1.5, 2e6, 1e9, 1)])


@pytest.mark.parametrize("start_s", [0, 1_700_000_000])
@pytest.mark.parametrize("slot_s", [0.1, 0.3, 0.7])
def test_a_task_at_a_slots_start_is_decided_in_that_slot(saved, start_s, slot_s):
    text = "t,user,bits\n" + "".join(f"{start_s + slot * slot_s:.1f},0,1\n" for slot in range(200))
    slots, _, created_s, *_ = np.transpose(tasks_of(listed(saved(text), {"slots": 200, "slot_s": slot_s})))
    assert slots.tolist() == list(range(200))
    assert (created_s <= slots * slot_s).all()


def test_past_its_last_slot_a_world_starts_the_list_over(saved):
    tasks = tasks_of(listed(saved("t,user,bits\n0.5,1,7\n")), slots=10)
    assert [task[:3] for task in tasks] == [(1, 1, 0.5), (6, 1, 5.5)]


def test_an_id_means_one_user_in_all_files(saved):
    positions = {"users.positions": saved("user,x,y\n1,10,0\n2,20,0\n3,30,0\n", "users.csv")}
    scenario = listed(saved("t,user,bits\n0,2,1\n"), positions)
    assert scenario.users.position_m[tasks_of(scenario)[0][1], 0] == 20


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t,user,size\n0,0,4\n", "size_mbit = NAME.*size_mbyte"),
        ("t,user,size (MB)\n0,0,4\n", "size_mbit = NAME.*size_mbyte"),
        ("t,id,bits\n0,0,4\n", "user = NAME"),
        ("t,user,size_mbit,cycles\n0,0,4,300\n", "cycles_per_bit"),
        ("t,user,bits\n0,0,4\n1,0,-4\n", "'-4' in line 3"),
        ("t,user,bits\n0,0,4\n1,,4\n", "no value in line 3"),
        ("t,user,bits\n28800,0,4\n", "start_s.*such as 28800"),
    ],
)
def test_a_list_that_would_mislead_gets_its_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        listed(saved(text))


def test_a_slot_with_too_many_tasks_is_refused(saved, monkeypatch):
    monkeypatch.setattr("sim.scenario.limits.TASKS_PER_SLOT", 2)
    with pytest.raises(InputError, match="3 tasks in one slot"):
        listed(saved("t,user,bits\n" + "0,0,1\n" * 3))


@needs_samples
def test_raycloudsims_list_loads_with_its_sources_as_users():
    columns = {"time_s": "GenerationTime", "user": "SrcName", "size_mbit": "TaskSize", "deadline_s": "DDL"}
    path = REFERENCE / "raycloudsim/demo3_dataset.csv"
    tasks = tasks_of(listed(path, {"users.count": 10, "slots": 1100}, columns=columns))
    assert len(tasks) == 400
    assert tasks[:2] == [(0, 3, 0, 70e6, 8 * 70e6, 51), (4, 0, 4, 83e6, 2 * 83e6, 88)]
