import json
import time
from itertools import count

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim import api
from sim.errors import InputError
from sim.experiments.contenders import read_contenders
from sim.experiments.plan import make_plan
from sim.experiments.variation import read_variations, split_values
from sim.progress import silent
from sim.scenario.overrides import parse_value
from tests.experiments.cases import write_case


def plan(controllers="urm", vary=(), seeds=1, overrides=(), scenario="eight_uav"):
    return make_plan(scenario, read_contenders(controllers, {}), vary, seeds, ["slots=5", *overrides], silent)


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(inner)}" for key, inner in value.items()) + "}"
    return f"[{','.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


VALUES = st.recursive(
    st.integers(-99, 99) | st.text("a,[]{}'\"\\ ", max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("xy"), inner),
    max_leaves=6,
)


@given(st.lists(VALUES, min_size=1, max_size=4))
def test_any_toml_values_survive_being_joined_with_commas(values):
    assert [parse_value(text) for text in split_values(",".join(map(toml, values)))] == values


def test_bare_words_and_literal_strings_are_values():
    assert split_values("fifo, ann's.csv,bob's.csv,'a,b'") == ["fifo", "ann's.csv", "bob's.csv", "'a,b'"]


@given(st.text("ak.=,[]{}'\" 1", max_size=14))
def test_any_variation_is_read_or_refused(text):
    try:
        [(name, texts)] = read_variations([text]).items()
    except InputError as error:
        assert "KEY=V1,V2" in str(error)
    else:
        assert text.replace(" ", "") == f"{name}={','.join(texts)}".replace(" ", "")


def test_every_combination_is_planned_with_seeds_from_the_scenarios():
    sizes = "tasks.size_mbit={uniform=[5,10]},12"
    runs = plan("urm,lc", ["uavs.count=8,10", sizes], 2, ["seed=7"]).runs
    built = [(run.contender.name, run.blueprint.scenario(run.spec)) for run in runs]
    assert [(name, one.uavs.count, one.tasks.arrivals.high_bits, one.seed) for name, one in built] == [
        (name, count, bits, seed)
        for count in (8, 10)
        for bits in (10e6, 12e6)
        for seed in (7, 8)
        for name in ("urm", "lc")
    ]
    assert len({run.name.lower() for run in runs}) == 16


def test_dictionaries_arrays_and_lists_of_seeds_plan_what_strings_do():
    written = plan("urm", ["uavs.count=8,10", "queueing=none"], 2, ["seed=7", "slot_s=10"]).runs
    vary = {"uavs.count": np.array([8, 10]), "queueing": ["none"]}
    given = make_plan(
        "eight_uav", read_contenders("urm", {}), vary, np.array([7, 8]), {"slots": 5, "slot_s": 10}, silent
    )
    assert [run.name for run in given.runs] == [
        "0000-urm-count_8-queueing_none-seed7",
        "0001-urm-count_8-queueing_none-seed8",
        "0002-urm-count_10-queueing_none-seed7",
        "0003-urm-count_10-queueing_none-seed8",
    ]
    assert [(run.values, run.spec) for run in given.runs] == [(run.values, run.spec) for run in written]


def test_large_arrays_are_varied_whole_and_named_briefly():
    traces = np.full((2, 200, 8), 10.0)
    traces[1, 199, 7] = 11
    runs = plan(vary={"tasks.size_mbit": traces}, overrides=["slots=200"]).runs
    assert [run.spec.tasks.size_mbit.trace[199][7] for run in runs] == [10, 11]
    shown = {run.values["tasks.size_mbit"] for run in runs}
    assert len(shown) == 2 and max(map(len, shown)) < 40


def test_an_option_multiplies_its_own_controller_alone():
    runs = plan("urm,pso", ["controllers.pso.particles=5,6,7", "uavs.count=8,10"]).runs
    assert [run.values for run in runs if run.contender.name == "urm"] == [
        {"uavs.count": 8},
        {"uavs.count": 10},
    ]
    assert sum(run.contender.name == "pso" for run in runs) == 6


def test_joined_keys_take_each_value_together():
    runs = plan("pso", ["controllers.pso.own_pull+controllers.pso.social_pull=1,2"]).runs
    options = [run.spec.controllers["pso"] for run in runs]
    assert options == [{"own_pull": 1, "social_pull": 1}, {"own_pull": 2, "social_pull": 2}]


def test_the_options_of_a_users_class_do_not_trouble_the_others(tmp_path, recwarn):
    controllers = f"urm,{write_case(tmp_path) / 'mine.py'}:Watched"
    runs = plan(controllers, ["controllers.watched.folder=a,b"]).runs
    assert [run.contender.name for run in runs] == ["urm", "Watched", "Watched"]
    assert not recwarn.list


def test_worlds_that_cannot_meet_their_limit_are_pointed_out():
    # All eight CPUs together do 50 Mbit/s, and the tasks are 80 Mbit or more.
    with pytest.warns(UserWarning) as caught:
        plan(vary=["tasks.latency_limit_s=0.05,0.95", "slot_s=1,10"])
    said = [str(warning.message) for warning in caught]
    late = [text.partition(":")[0] for text in said if "cannot be met" in text]
    assert late == [f"With tasks.latency_limit_s=0.05, slot_s={slot_s}" for slot_s in (1, 10)]
    assert [", slot_s=1:" in text for text in said if "overloaded" in text] == [True, True]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"vary": ["uavs.count=8,0"]}, "With uavs.count=0: eight_uav.toml: uavs.count is 0"),
        ({"vary": ["uavs.cuont=8"]}, "Did you mean count"),
        ({"vary": ["uavs.count"]}, "should have the form KEY=V1,V2"),
        ({"vary": ["uavs.count=8,,9"]}, "should have the form KEY=V1,V2"),
        ({"vary": ["uavs.count=8,8.0"]}, "has the value 8.0 twice"),
        ({"vary": ["uavs.count=8", "UAVS.count=9"]}, "is given twice"),
        ({"vary": ["uavs.cpu_ghz=[1,2"]}, "not a valid TOML value"),
        ({"vary": ["seed=1,2"]}, "Use --seeds"),
        ({"vary": ["controllers.pso.particles=1,2"]}, "an option of none of the controllers"),
        ({"controllers": "pso", "vary": ["controllers.pso.particles=9,900000"]}, "over the limit"),
        ({"controllers": "maddpg", "vary": ["uavs.count=8,100"]}, "learns for up to 64 UAVs"),
        ({"controllers": "urm,optimla"}, "Did you mean optimal"),
        ({"controllers": "urm,drcom"}, "no cell tier"),
        ({"controllers": "urm,URM"}, "urm is listed twice"),
        ({"controllers": "urm,"}, "needs names"),
        ({"controllers": ()}, "needs names"),
        ({"vary": {"uavs.count": 8}}, "should have the form KEY=V1,V2"),
        ({"vary": {"uavs.count": np.array(8)}}, "should have the form KEY=V1,V2"),
        ({"vary": {"queueing": "fifo"}}, "should have the form KEY=V1,V2"),
        ({"vary": {"uavs.count": []}}, "should have the form KEY=V1,V2"),
        ({"vary": {"uavs.count": np.array([8, 8])}}, "has the value 8 twice"),
        ({"vary": {"uavs.count": count(8)}}, "over the limit"),
        ({"vary": ["controllers.swarm=urm,lc"]}, "Use --controllers"),
        ({"seeds": []}, "list of different whole numbers"),
        ({"seeds": [3, 3]}, "list of different whole numbers"),
        ({"seeds": [1.5]}, "list of different whole numbers"),
        ({"seeds": 2.0}, "list of different whole numbers"),
        ({"seeds": [4, -1]}, "seed is"),
        ({"seeds": 0}, "--seeds is 0"),
        ({"seeds": 2, "overrides": [f"seed={2**63 - 1}"]}, "seed is"),
        ({"scheduler": "127.0.0.1"}, "missing port number|needs Dask"),
        ({"jobs": 0}, "--jobs is 0"),
        ({"jobs": 2, "scheduler": "tcp://127.0.0.1:1"}, "exclude each other"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        api.compare("eight_uav", **{"controllers": "urm"} | arguments, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "size", [{"seeds": 10**12}, {"vary": [f"key{key}={','.join(map(str, range(9000)))}" for key in range(9)]}]
)
def test_too_many_runs_are_refused_at_once(size):
    started_s = time.process_time()
    with pytest.raises(InputError, match="over the limit of 100,000 runs"):
        plan(**size)
    assert time.process_time() - started_s < 1


def test_files_that_change_after_planning_fail_their_runs(tmp_path):
    case = write_case(tmp_path)
    [run] = plan(f"{case / 'mine.py'}:Mine", scenario=case / "world.toml").runs
    (case / "beside.py").write_text("KEPT = 0.1")
    with pytest.raises(InputError, match=r"beside\.py has changed"):
        run.bundles[0].unpacked(None).__enter__()
    (case / "tasks.csv").write_text("1.5,2.5,3.5,4.5\n" * 20)
    with pytest.raises(InputError, match="a trace or a track has changed"):
        run.job()
