import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.text import Text

import analysis
from sim.analysis.figures.catalogue import catalogue
from sim.analysis.figures.style import assign_styles, plain
from tests.analysis.folders import edit_summary, write_swarm, write_table


def legend_of(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def one_figure(folder, name):
    (entry,) = (entry for entry in catalogue(analysis.load(folder), False) if entry.name == name)
    return entry.draw().figure


def add_columns(table, **columns):
    write_table(table, pd.read_parquet(table).assign(**columns))


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    write_swarm(folder / "a", "urm", energy=[99, 10, 20, 30, 40, 50, 60], warmup=1)
    latency = [9, 0.2, 0.4, 0.6, 0.8, 1.2, 1.4]
    write_swarm(folder / "b", "ours", energy=[99, 1, 2, 3, 4, 5, 6], latency=latency, warmup=1)
    with matplotlib.rc_context({"text.usetex": True}):  # a user's own setting, which must not reach names
        return analysis.draw(analysis.load(folder))


def test_energy_bars_stand_beside_violations(pair):
    widths = [[bar.get_width() for bar in axes.patches] for axes in pair["energy"].axes]
    assert widths == [[35, 3.5], [70, 7], [0, pytest.approx(100 / 3)]]
    assert [bar.get_width() for bar in pair["common-energy"].axes[0].patches] == [25, 2.5]


def test_the_latency_distribution_has_the_limit_and_no_warmup(pair):
    _, ours, limit = pair["latency"].axes[0].lines
    latency_s, percent = ours.get_data()
    assert (latency_s.max(), limit.get_xdata()[0]) == (1.4, 1)
    assert percent[latency_s <= 1].max() == pytest.approx(100 * 4 / 6, abs=0.1)


def test_the_first_five_slots_are_drawn_with_their_violations(pair):
    energy = pair["first-slots"].axes[0]
    assert [bar.get_height() for bar in energy.patches] == [10, 20, 30, 40, 50, 1, 2, 3, 4, 5]
    assert [line.get_ydata().tolist() for line in energy.lines] == [[5]]


def test_energy_is_stacked_by_cause(pair):
    bars = [(bar.get_y(), bar.get_height()) for bar in pair["energy-by-uav"].axes[0].patches]
    assert bars == [(0, 1.25 * 35), (0, 0.5 * 35), (1.25 * 35, 0.25 * 35), (0.5 * 35, 0)]


def test_the_timeline_has_each_stage_of_each_piece(pair):
    boxes = pair["timeline"].axes[0].collections[0].get_paths()
    spans = [tuple(box.get_extents().intervalx.round(9)) for box in boxes]
    assert spans == [(0, 0.6), (0, 0.1), (0.1, 0.25), (0.25, 0.45)]


def test_a_flow_runs_from_its_source_to_its_target(pair):
    (arc,) = pair["graph"].axes[0].collections[1].get_segments()
    assert arc[[0, -1]].tolist() == [[0, 0], [100, 0]]
    assert "1 Mbit/slot" in legend_of(pair["graph"])


def test_a_controller_keeps_its_colour(pair):
    bars = [to_hex(bar.get_facecolor()) for bar in pair["violations"].axes[0].patches]
    lines = [to_hex(line.get_color()) for line in pair["latency"].axes[0].lines[:2]]
    assert bars == lines
    assert len(set(bars)) == 2


def test_the_users_settings_do_not_hand_names_to_latex(pair):
    assert {label.get_usetex() for label in pair["energy"].axes[0].get_yticklabels()} == {False}


@given(st.lists(st.sampled_from(["urm", "lra", "drcom", "maddpg"]) | st.text(), max_size=60))
def test_no_two_controllers_look_alike(labels):
    looks = assign_styles((str(place), label) for place, label in enumerate(labels))
    assert len(set(looks.values())) == len(labels)
    assert len({look.colour for look in looks.values()}) == min(len(labels), 11)


@given(st.text(r"$\{}^_a", min_size=1, max_size=25))
def test_matplotlib_draws_any_name_as_it_is(name):
    figure, drawn = matplotlib.figure.Figure(figsize=(1, 1)), []
    renderer = FigureCanvasAgg(figure).get_renderer()
    renderer.draw_text = lambda gc, x, y, text, *_, ismath, mtext: drawn.append((text, ismath))
    Text(text=plain(name), figure=figure).draw(renderer)
    assert drawn == [(name, False)]


def test_learning_curves_are_separated_by_option_and_averaged_over_seeds(tmp_path):
    for rate in (0.01, 0.1):
        for seed in (1, 3):
            settings = {"controllers": {"ppo": {"learning_rate": rate}}}
            run = write_swarm(tmp_path / f"{rate}-{seed}", "ppo", seed=seed, settings=settings)
            write_table(
                run / "learning", pd.DataFrame({"slots_seen": [0, 500], "reward": [-9, -seed * rate]})
            )
    figure = one_figure(tmp_path, "learning")
    assert legend_of(figure) == ["ppo, learning_rate=0.01", "ppo, learning_rate=0.1"]
    assert [line.get_ydata().tolist() for line in figure.axes[0].lines] == [[-9, -0.02], [-9, -0.2]]


def test_a_varied_key_gives_a_curve_and_details_at_its_ends(tmp_path):
    for count in (16, 2, 8, 4):
        write_swarm(tmp_path / str(count), energy=[count**2], settings={"uavs": {"count": count}})
    curve = one_figure(tmp_path, "over-uavs-count-pair").axes[0].lines[0]
    assert curve.get_xydata().tolist() == [[2, 4], [4, 16], [8, 64], [16, 256]]
    for all_worlds, counts in ((False, (2, 16)), (True, (2, 4, 8, 16))):
        names = [
            entry.name for entry in catalogue(analysis.load(tmp_path), all_worlds) if entry.title == "Energy"
        ]
        assert names == [f"energy-pair-uavs-count-{count}" for count in counts]


def test_online_curves_are_moving_averages_that_skip_undefined_slots(tmp_path):
    slot = np.arange(200)
    write_swarm(tmp_path, "drcom", energy=slot)
    bound = np.where(slot % 4 == 0, 0.0, 8.0)
    add_columns(
        tmp_path / "slots", rate_bps=slot % 4, rate_bound_bps=bound, loss=np.where(slot % 2, slot, np.nan)
    )
    ratio, loss = (
        one_figure(tmp_path, name).axes[0].lines[0].get_xydata() for name in ("rate-ratio", "loss")
    )
    assert ratio[-1].tolist() == [199, 100 * (1 + 2 + 3) / 3 / 8]
    assert loss[-1].tolist() == [199, (197 + 199) / 2]


def test_batteries_backlogs_and_losses_follow_their_tables(tmp_path):
    write_swarm(tmp_path, energy=[1, 1, 1])
    add_columns(
        tmp_path / "uavs", battery_j=[9e3, 8e3, 6e3, 4e3, 3e3, 0], backlog_bits=[0, 0, 1e6, 2e6, 4e6, 0]
    )
    add_columns(tmp_path / "slots", lost_bits=[0, 2e6, 1e6])
    drawn = {
        name: [line.get_ydata().tolist() for line in one_figure(tmp_path, name).axes[0].lines]
        for name in ("batteries", "backlog", "losses")
    }
    assert drawn == {"batteries": [[9, 6, 3], [8, 4, 0]], "backlog": [[0, 3, 4]], "losses": [[0, 2, 3]]}


def test_a_panel_of_zeros_is_a_sentence(tmp_path):
    (entry,) = (e for e in catalogue(analysis.load(write_swarm(tmp_path)), False) if e.name == "violations")
    figure, caption = entry.draw()
    assert [axes.get_xlabel() for axes in figure.axes] == ["Latency (s)"]
    assert "not drawn: violations; lost bits." in caption


def test_events_are_marked_at_their_times_and_uavs_lines_are_numbered(tmp_path):
    write_swarm(tmp_path, energy=[1, 1, 1])
    add_columns(tmp_path / "uavs", battery_j=[9e3, 8e3, 6e3, 4e3, 3e3, 0])
    events = {"time_s": [5.0, 18.0], "kind": ["uav_fails", "battery_empty"], "node": [0, 1], "peer": -1}
    write_table(tmp_path / "events", pd.DataFrame(events))
    for name in ("by-slot", "batteries"):
        figure = one_figure(tmp_path, name)
        assert [marks.get_offsets()[0, 0] for marks in figure.axes[0].collections[-2:]] == [0.5, 1.8]
        assert legend_of(figure)[-2:] == ["UAV 0 fails", "UAV 1's battery is empty"]
    assert [(text.get_text(), text.xy) for text in figure.axes[0].texts] == [("0", (0, 9)), ("1", (2, 0))]


def test_a_built_in_controller_keeps_its_colour_beside_another_tiers():
    alone = assign_styles([("follow", "follow")])["follow"]
    assert assign_styles((name, name) for name in ("greedy+hover", "greedy+follow"))["greedy+follow"] == alone


def test_two_tiers_that_learn_together_have_a_reward_each(tmp_path):
    write_swarm(tmp_path)
    edit_summary(tmp_path, controllers={"a": "ppo", "b": "ppo"}, hashes={"a_policy": "1", "b_policy": "2"})
    rows = {"slots_seen": [0, 9, 0, 9], "tier": list("aabb"), "reward": [1, 2, 30, 40]}
    write_table(tmp_path / "learning", pd.DataFrame(rows))
    drawn = {
        axes.get_ylabel(): axes.lines[0].get_ydata().tolist()
        for axes in one_figure(tmp_path, "learning").axes
    }
    assert drawn == {"Reward, a (per slot)": [1, 2], "Reward, b (per slot)": [30, 40]}
