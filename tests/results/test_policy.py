import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim import api
from sim.errors import InputError
from sim.results.policy import (
    Card,
    Checkpoint,
    Policy,
    read_checkpoint,
    read_policy,
    write_checkpoint,
    write_policy,
)

STORED = Path(__file__).parents[1] / "data/format1/policy"
CARD = Card(tier="swarm", controller="mine", version=3, fits={"n": 2}, recipe={}, curve={"gap": [None, 0.5]})


def test_a_policy_comes_back_as_it_was_written(tmp_path):
    weights = {"turned": np.arange(6, dtype=np.float32).reshape(2, 3).T, "single": np.array(7)}
    write_policy(tmp_path, Policy.of(CARD, weights))
    policy = read_policy(tmp_path)
    assert policy.card == CARD
    assert policy.weights["turned"].tolist() == [[0, 3], [1, 4], [2, 5]] and policy.weights["single"] == 7
    assert policy.sha256 == hashlib.sha256((tmp_path / "weights.safetensors").read_bytes()).hexdigest()


def test_the_stored_policy_of_format_1_still_runs_and_saves_energy(tmp_path):
    ours = api.run("six_uav", "maddpg", overrides=["slots=50"], policy=STORED, out=tmp_path / "run")
    assert ours.metrics["energy_gap"] < 0.05  # equal shares are 34 % above the optimum
    assert ours.table("learning")["update"].iloc[0] == 0


def test_a_policy_of_format_1_for_a_changing_world_decides_as_its_release_did(tmp_path):
    """The expected sum is what that release gave."""
    stored = STORED.with_name("changing_policy")
    ours = api.run("patrol", "ppo", overrides=["slots=20", "bounds=false"], policy=stored, out=tmp_path)
    assert ours.table("slots")["energy_weighted_j"].sum() == pytest.approx(171.3998557, rel=1e-6)


def test_a_policy_of_format_1_that_never_saw_devices_is_refused_where_there_are_some(tmp_path):
    settings = ["devices.count=6", "devices.distance_m=101", "slot_s=10"]
    with (
        pytest.warns(UserWarning, match="upload nothing"),
        pytest.raises(InputError, match=r"\[devices\] is set here"),
    ):
        api.run("six_uav", "maddpg", overrides=[*settings, "slots=5"], policy=STORED, out=tmp_path)


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STORED, tmp_path / "copy")


@pytest.mark.parametrize("name", ["policy.json", "weights.safetensors"])
@pytest.mark.parametrize(
    "spoil", [lambda data: data[: len(data) // 2], lambda data: data[:-1] + b"\x01", lambda _: b""]
)
def test_a_damaged_file_is_refused_by_name(folder, name, spoil):
    (folder / name).write_bytes(spoil((folder / name).read_bytes()))
    with pytest.raises(InputError, match=f"copy.{name} is damaged"):
        read_policy(folder)


def test_a_newer_format_is_refused(folder):
    (folder / "policy.json").write_text('{"format": 3}')
    with pytest.raises(InputError, match=r"copy is a policy of format 3.*Upgrade"):
        read_policy(folder)


def test_a_folder_without_a_policy_says_what_it_holds(tmp_path):
    with pytest.raises(InputError, match=r"has no policy\.json"):
        read_policy(tmp_path)
    write_checkpoint(tmp_path, Checkpoint({"seed": 1}, {"update": [0]}, {"weights": np.ones(2)}))
    with pytest.raises(InputError, match="--resume"):
        read_policy(tmp_path)
    recipe, curve, state = read_checkpoint(tmp_path)
    assert (recipe, curve, list(state)) == ({"seed": 1}, {"update": [0]}, ["weights"])


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)


@given(st.sampled_from(["format", "sha256", *Card.model_fields]), VALUES)
def test_any_value_in_the_card_gives_the_same_weights_or_a_clear_error(tmp_path_factory, key, value):
    folder = tmp_path_factory.mktemp("card")
    write_policy(folder, Policy.of(CARD, {"weights": np.ones(2)}))
    card = json.loads((folder / "policy.json").read_text())
    (folder / "policy.json").write_text(json.dumps(card | {key: value}))
    try:
        assert read_policy(folder).weights["weights"].tolist() == [1, 1]
    except InputError as error:
        assert str(folder) in str(error)
