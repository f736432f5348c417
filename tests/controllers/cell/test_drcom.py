import numpy as np
import pytest

from sim import api
from sim.controllers.cell.options import DrcomOptions
from sim.errors import InputError
from sim.optimum import modes
from tests.controllers.cell.driving import attached, run
from tests.optimum.cells import cell_of, faded_gain, rate_bps

TEN = "devices.count=10"


def first_candidate_ratio(slots):
    return (slots.first_candidate_rate_bps / slots.rate_bound_bps).mean()


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    return run(tmp_path_factory.mktemp("learned"), "drcom", TEN, "slots=4000")


def test_the_defaults_are_the_papers():
    options = DrcomOptions()
    assert (options.batch_size, options.memory_size) == (128, 1024)
    assert (options.learning_rate, options.training_interval) == (0.001, 5)


def test_the_network_learns_to_propose_the_best_modes(learned):
    slots = learned.table("slots")
    assert first_candidate_ratio(slots[:5]) < 0.9 and first_candidate_ratio(slots[3200:]) > 0.997
    assert learned.metrics["rate_ratio"] > 0.9999
    assert (slots.first_candidate_rate_bps <= slots.rate_bps * (1 + 1e-9)).all()


def test_the_loss_is_recorded_every_fifth_slot_until_the_freeze(learned):
    loss = learned.table("slots").loss.dropna()
    assert list(loss.index) == list(range(4, 3200, 5))
    assert loss.iloc[-20:].mean() < loss.iloc[0] / 10


def test_the_shared_scorer_learns_on_patrol(tmp_path):
    result = run(tmp_path, "drcom+urm", "slots=300", scenario="patrol")
    slots = result.table("slots")
    assert result.metrics["rate_ratio"] > 0.995
    assert first_candidate_ratio(slots[:1]) < 0.98 and first_candidate_ratio(slots[200:]) > 0.995


def test_wider_candidates_do_better_and_none_asks_the_exact_solver(monkeypatch):
    monkeypatch.delattr(modes, "_search")
    rates = []
    for candidates in ("first", "thresholds", "flips"):
        drcom, rng = (
            attached("drcom", 10, candidates=candidates, training_interval=1000),
            np.random.default_rng(0),
        )
        cells = [cell_of(faded_gain(rng, 10)) for _ in range(30)]
        rates.append([rate_bps(cell, drcom.decide(cell)) for cell in cells])
    gains = np.diff(rates, axis=0)
    assert (gains > -1e-3).all() and (gains.mean(1) > 1e3).all()


def test_the_first_candidate_is_the_networks_own_output():
    drcom = attached("drcom", 4, candidates="first", hidden_layers=())
    drcom.load({"layer0": np.zeros((4, 4)), "layer1": np.array([[1.0], [-1.0], [-1.0], [1.0]])})
    cell = cell_of([1e-7, 1e-5, 1e-5, 1e-7])
    assert drcom.decide(cell).tolist() == [1, 0, 0, 1]
    assert drcom.notes()["first_candidate_rate_bps"] == pytest.approx(
        rate_bps(cell, np.array([1.0, 0, 0, 1]))
    )


def test_a_stored_policy_decides_well_from_the_first_slot(tmp_path):
    policy = api.train("wpt_thirty", "drcom", overrides=[TEN, "slots=2000"], out=tmp_path / "policy")
    frozen = (TEN, "slots=100", "warmup_fraction=0")
    loaded, fresh = (
        run(tmp_path / "loaded", "drcom", *frozen, policy=policy),
        run(tmp_path / "fresh", "drcom", *frozen),
    )
    assert first_candidate_ratio(loaded.table("slots")) > 0.99 > first_candidate_ratio(fresh.table("slots"))
    with pytest.raises(InputError, match=r"devices\.count"):
        run(tmp_path / "other", "drcom", "slots=10", policy=policy)


@pytest.mark.parametrize(
    ("override", "outputs"),
    [
        ("channel.fading=none", 10),
        ("uavs.battery_j=1e6", 10),
        ("devices.range_m=4", 1),
        ("events=[{at_s=1.0, kind='device_off', device=0}]", 1),
        ("random_events.weights={mean_every_s=10.0, uniform=[1.0, 2.0]}", 1),
    ],
)
def test_only_one_fixed_cell_gets_an_output_for_each_device(override, outputs):
    assert attached("drcom", 10, override).weights()["layer4"].shape == (outputs, 80)


def test_weights_that_do_not_fit_or_are_not_finite_are_refused():
    drcom = attached("drcom", 10)
    with pytest.raises(InputError, match="do not fit"):
        drcom.load(attached("drcom", 11).weights())
    with pytest.raises(InputError, match="not finite"):
        drcom.load({name: layer * np.nan for name, layer in drcom.weights().items()})
