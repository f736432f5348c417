"""The figure of the UAVs' paths."""

import pandas as pd

import analysis
from sim.analysis.figures.canvas import StyledGroups
from sim.analysis.figures.style import house_style, styles_of
from sim.analysis.figures.trajectories import trajectories
from tests.analysis.folders import write_swarm, write_table
from tests.analysis.layout import layout_faults

START = [(0, "uav", 0, 0, 0), (0, "uav", 1, 100, 0), (0, "user", 0, 20, 60), (0, "station", 0, 90, 70)]
WALK = [(2, "user", 0, 30, 60)]


def drawn(folder, **moves):
    for label, rows in moves.items():
        table = pd.DataFrame(START + rows, columns=["slot", "kind", "node", "x_m", "y_m"])
        write_table(write_swarm(folder / label, label) / "positions", table.assign(z_m=0))
    groups = analysis.load(folder).groups
    with house_style():
        return trajectories(StyledGroups(groups, styles_of(groups)))


def test_each_controller_has_a_panel_with_its_paths_their_ends_and_the_ground(tmp_path):
    figure = drawn(tmp_path, follow=[(1, "uav", 0, 10, 30), *WALK, (3, "uav", 0, 25, 50)], hover=WALK).figure
    follow, hover = figure.axes
    assert [follow.get_title(), hover.get_title(), layout_faults(figure)] == ["follow", "hover", []]
    assert follow.collections[-1].get_segments()[0][:4].tolist() == [[0, 0], [10, 30], [10, 30], [25, 50]]
    user, station, starts, ends = (line.get_xydata().tolist() for line in follow.lines)
    assert (user, station) == ([[30, 60]], [[90, 70]])
    assert (starts, ends) == ([[0, 0], [100, 0]], [[25, 50], [100, 0]])
    assert hover.lines[-1].get_xydata().tolist() == starts
    assert (follow.get_xlim(), follow.get_ylim()) == (hover.get_xlim(), hover.get_ylim())


def test_a_decided_flight_ends_where_its_last_velocity_leads(tmp_path):
    drawn(tmp_path, follow=[(3, "uav", 0, 25, 50)])
    uavs = pd.read_parquet(tmp_path / "follow/uavs")
    write_table(tmp_path / "follow/uavs", uavs.assign(vx_m_per_s=uavs["slot"], vy_m_per_s=-uavs["uav"]))
    (panel,) = drawn(tmp_path).figure.axes
    assert panel.lines[-1].get_xydata().tolist() == [[55, 50], [130, -10]]  # slots last 10 s


def test_there_is_no_figure_where_no_uav_moves(tmp_path):
    assert drawn(tmp_path, hover=WALK) is None
