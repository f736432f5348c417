import numpy as np
import pytest

from sim.control import CellDecision
from sim.control.decisions import DecisionError
from sim.control.swarm import checked_split
from sim.errors import RunError
from sim.scenario import load
from sim.simulation import Simulation
from tests.worlds import first_swarm

LINE = {"uavs": {"count": 3}, "links": {}}


@pytest.fixture
def line():
    """Three UAVs, whose ends are out of each other's range."""
    return first_swarm(load(LINE))


@pytest.mark.parametrize(
    ("last_row", "message"),
    [
        ([0, np.nan, 1], "UAV 2's share of nan for UAV 1 is not a finite number"),
        ([0, -0.5, 1.5], "UAV 2's share of -0.5 for UAV 1 is negative"),
        ([0.5, 0, 0.5], "UAV 2's share of 0.5 for UAV 0 goes out of range"),
        ([0, 0.5, 0.499], "UAV 2's shares sum to 0.999"),
        ([0, 0, 0], "UAV 2's shares sum to 0,"),
        ([0, 1], "must be real numbers"),
        ([0, 1j, 0], "must be real numbers"),
    ],
)
def test_a_wrong_split_is_refused_by_slot_and_uav(last_row, message):
    with pytest.raises(RunError, match=f"slot 0: .*{message}"):
        Simulation(load(LINE)).step({"swarm": [[[1, 0, 0], [0, 1, 0], last_row]]})


def test_a_wrong_shape_or_no_split_is_refused(line):
    with pytest.raises(DecisionError, match=r"the shape \(2, 2\), but must have \(3, 3\)"):
        checked_split(np.eye(2), line)
    with pytest.raises(DecisionError, match="the split is None"):
        checked_split(None, line)


def test_single_precision_shares_are_scaled_to_lose_no_bits(line):
    source, _, share = checked_split(np.float32([[1, 0, 0], [1 / 3] * 3, [0, 0, 1]]), line)
    assert share[source == 1].sum() == pytest.approx(1, abs=1e-15)


@pytest.mark.parametrize(
    ("decision", "message"),
    [
        ([1, 2], "device 1's offloaded share is 2"),
        ([np.nan, 0], "device 0's offloaded share is nan"),
        ([1], r"the shape \(1,\)"),
        (CellDecision([1, 1], 0.5, [0.3, 0.3]), "sum to 1.1"),
        (CellDecision([1, 1], -0.1, [0.3, 0.3]), "the WPT share is -0.1"),
        (CellDecision([1, 1], 0.5, [0.3, -0.1]), "device 1's airtime share is -0.1"),
    ],
)
def test_a_wrong_cell_decision_is_refused(decision, message):
    with pytest.raises(RunError, match=f"slot 0: in the cell of UAV 0, .*{message}"):
        Simulation(load({"devices": {"count": 2}})).step({"cell": [decision]})
