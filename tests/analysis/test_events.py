"""Which event each loss is laid to."""

import pandas as pd
import pytest

import analysis
from sim.analysis.reading.events import event_losses, events
from tests.analysis.folders import write_swarm, write_table


def losses(folder, happened, lost):
    """(at once, later) for each event, from rows of `events` and of lost pieces."""
    write_swarm(folder)
    write_table(folder / "events", pd.DataFrame(happened, columns=["time_s", "kind", "node", "peer"]))
    pieces = pd.DataFrame(lost, columns=["source", "target", "lost_s", "outcome", "bits"])
    write_table(folder / "pieces", pieces.assign(slot=0))
    (run,) = analysis.load(folder)
    return event_losses(run, events(run)).values.tolist()


@pytest.mark.parametrize(
    ("happened", "lost", "expected"),
    [
        pytest.param(
            [(1.5, "uav_fails", 1, -1), (12.0, "uav_returns", 1, -1), (15.0, "uav_fails", 1, -1)],
            [(0, 1, 1.5, "uav_failed", 1), (1, 1, 10.0, "uav_failed", 2), (1, 1, 20.0, "uav_failed", 4)],
            [[1, 2], [0, 0], [0, 4]],
            id="two outages of one UAV",
        ),
        pytest.param(
            [(5.0, "uav_fails", 0, -1), (5.0, "uav_fails", 1, -1), (6.0, "battery_empty", 1, -1)],
            [(0, 0, 5.0, "uav_failed", 1), (2, 1, 5.0, "uav_failed", 2), (1, 1, 10.0, "battery_empty", 4)],
            [[1, 0], [2, 0], [0, 4]],
            id="two UAVs at once",
        ),
        pytest.param(
            [(5.0, "link_fails", 0, 1), (5.0, "link_fails", 0, 2)],
            [(1, 0, 5.0, "link_failed", 1), (0, 2, 5.0, "link_failed", 2), (0, 1, 5.0, "out_of_range", 4)],
            [[1, 0], [2, 0]],
            id="two links at once, and a loss with no event",
        ),
        pytest.param(
            [(1.0, "uav_fails", 0, -1), (2.0, "uav_returns", 0, -1), (7.0, "uav_fails", 1, -1)],
            [(0, 2, 7.0, "uav_failed", 1)],
            [[0, 0], [0, 0], [1, 0]],
            id="a relay",
        ),
    ],
)
def test_a_loss_is_laid_to_the_event_that_caused_it(tmp_path, happened, lost, expected):
    assert losses(tmp_path, happened, lost) == expected
