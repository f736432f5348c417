"""One figure or one table for a paper."""

import shutil
import subprocess

import pandas as pd
import pytest
from matplotlib.colors import to_hex

import analysis
from sim.analysis.reading.keys import key_title
from tests.analysis.folders import HOSTILE, write_swarm, write_table
from tests.analysis.layout import layout_faults

NAMES = {"urm": "Uniform", "ours": r"Ours ($\gamma=1$)"}


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """With n users, urm spends 10 n and 10 n + 2 in its two seeds, and ours half of that."""
    folder = tmp_path_factory.mktemp("sweep")
    for place, (label, share) in enumerate({"urm": 1, "ours": 0.5}.items()):
        for count in (10, 20):
            for seed in (0, 1):
                energy = [share * (10 * count + 2 * seed)] * 4
                run = folder / f"{place}-{count}-{seed}"
                write_swarm(run, label, seed=seed, energy=energy, settings={"users": {"count": count}})
                if label == "ours":
                    write_table(
                        run / "learning", pd.DataFrame({"slots_seen": [0, 500], "reward": [-9, -seed]})
                    )
    return analysis.load(folder)


def curves(figure):
    return [line.get_xydata().tolist() for line in figure.axes[0].lines]


def legend_of(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


@pytest.mark.parametrize(("width", "inches"), [(1, 3.48), (2, 7)])
def test_one_metric_over_the_varied_key_is_one_panel_with_the_authors_names(sweep, width, inches):
    figure = analysis.plot(sweep, "energy_weighted_j", names=NAMES, width=width)
    (axes,) = figure.axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Number of users", "Weighted energy (J/slot)")
    assert curves(figure) == [[[10, 101], [20, 201]], [[10, 50.5], [20, 100.5]]]
    assert (legend_of(figure), figure.get_figwidth(), layout_faults(figure)) == (
        [*NAMES.values()],
        inches,
        [],
    )


def test_a_controller_has_the_reports_colour_whatever_stands_beside_it(sweep):
    in_report = analysis.plot(sweep, "latency_s").axes[0].lines[1]
    alone = analysis.plot(
        sweep, "weighted_saving", "controllers", controllers=["ours"], where={"users.count": 10}
    )
    (bar,) = alone.axes[0].patches
    assert (to_hex(bar.get_facecolor()), bar.get_height()) == (to_hex(in_report.get_color()), 50)


def test_a_metric_over_time_has_seconds_and_a_curve_for_each_world(sweep):
    figure = analysis.plot(sweep, "energy_total_j", "time", controllers=["urm"], xlabel="t", ylabel="E")
    assert [curve[-1] for curve in curves(figure)] == [[30, 202], [30, 402]]
    assert legend_of(figure) == ["urm, Number of users = 10", "urm, Number of users = 20"]
    assert [line.get_linestyle() for line in figure.axes[0].lines] == ["-", "--"]
    assert (figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()) == ("t", "E")


def test_a_metric_over_training_is_the_mean_of_the_seeds(sweep):
    figure = analysis.plot(sweep, "reward", "training", where={"users.count": "20"})
    assert (curves(figure), legend_of(figure)) == ([[[0, -9], [500, -0.5]]], ["ours"])


def test_a_varied_option_is_drawn_beside_a_level_baseline(tmp_path):
    write_swarm(tmp_path / "a", "urm", energy=[9])
    for k in (1, 2):
        write_swarm(tmp_path / f"b{k}", "pow", energy=[k], settings={"controllers": {"pow": {"k": k}}})
    assert curves(analysis.plot(analysis.load(tmp_path), "energy_weighted_j")) == [
        [[1, 9], [2, 9]],
        [[1, 1], [2, 2]],
    ]


def test_uniform_ranges_stand_at_their_means(tmp_path):
    for low in (1, 3):
        settings = {"users": {"tasks": {"size_mbit": {"uniform": [low, low + 1]}}}}
        write_swarm(tmp_path / str(low), energy=[low], settings=settings)
    figure = analysis.plot(analysis.load(tmp_path), "energy_weighted_j")
    assert (figure.axes[0].get_xlabel(), curves(figure)) == ("Mean task size (Mbit)", [[[1.5, 1], [3.5, 3]]])
    assert "\n3 to 4 & urm & 3 &" in analysis.latex_table(analysis.load(tmp_path))
    for spelling in ("[3.0,4]", (3, 4)):
        where = {"users.tasks.size_mbit.uniform": spelling}
        assert "\nurm & 3 &" in analysis.latex_table(analysis.load(tmp_path), where=where)


def test_the_interval_of_a_saving_may_reach_below_zero(tmp_path):
    for seed, energy in enumerate([99, 97]):
        write_swarm(tmp_path / f"a{seed}", "urm", seed=seed, energy=[100 + seed / 1e6])
        write_swarm(tmp_path / f"b{seed}", "ours", seed=seed, energy=[energy])
    whiskers = analysis.plot(analysis.load(tmp_path), "weighted_saving").axes[0].collections[0]
    assert whiskers.get_segments()[1][:, 1] == pytest.approx([2 - 12.706, 2 + 12.706], abs=1e-3)


def test_a_logarithmic_axis_hides_nothing_without_a_warning(sweep):
    with pytest.warns(UserWarning, match="zero or less"):
        assert analysis.plot(sweep, "weighted_saving", log=True).axes[0].get_yscale() == "log"


@pytest.mark.parametrize("make", [analysis.plot, analysis.latex_table])
def test_energy_without_its_violations_gets_a_warning(tmp_path, make):
    runs = analysis.load(write_swarm(tmp_path, latency=[2, 0.5, 0.5, 0.5]))
    with pytest.warns(UserWarning, match="violation_rate, which is 25 % of slots for urm"):
        make(runs, "energy_weighted_j")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"metric": "latency"}, "no metric latency. Choose from: latency_s;"),
        ({"over": "uavs.count"}, "no axis uavs.count. Choose from: users.count;"),
        ({"over": "training"}, "no learning curve of latency_s. Choose from: reward."),
        ({"names": {"uniform": "U"}}, "no controller, metric or varied key uniform"),
        ({"controllers": ["pso"]}, "no controller pso"),
        ({"where": {"users.count": 30}}, "no users.count of 30. Choose from: 10; 20."),
        ({"xlabel": r"$\frac$"}, "mathematics"),
        ({"out": "figure.doc"}, "does not end in one of .pdf"),
        ({"width": 3}, "1 or 2 columns"),
    ],
)
def test_a_figure_that_cannot_be_drawn_is_refused_with_the_choices(sweep, arguments, message):
    with pytest.raises(analysis.AnalysisError, match=message):
        analysis.plot(sweep, **{"metric": "latency_s"} | arguments)


@pytest.mark.parametrize(
    ("make", "name"), [(analysis.plot, "a.pdf"), (analysis.plot, "a.svg"), (analysis.latex_table, "a.tex")]
)
def test_a_file_is_replaced_only_if_it_was_made_so(sweep, tmp_path, make, name):
    for _ in range(2):
        make(sweep, "latency_s", out=tmp_path / name)
    (tmp_path / name).write_text("mine")
    with pytest.raises(analysis.AnalysisError, match="another --out"):
        make(sweep, "latency_s", out=tmp_path / name)


def test_a_table_has_the_chosen_columns_with_each_worlds_best_in_bold(sweep):
    text = analysis.latex_table(
        sweep, ["energy_weighted_j", "weighted_saving"], names=NAMES, label="tab:energy"
    )
    rows = [line.removesuffix(r" \\").split(" & ") for line in text.splitlines() if " & " in line]
    assert rows[1:3] == [
        ["10", "Uniform", r"101 $\pm$ 13", "0"],
        ["", NAMES["ours"], r"\textbf{50 $\pm$ 6}", r"\textbf{50}"],
    ]
    assert r"\label{tab:energy}" in text
    assert r"\caption{Results of 2 seeds for each controller, paired by seed with Uniform. Means" in text


def test_tables_and_figures_fit_an_ieee_article(sweep, tmp_path):
    if (
        not shutil.which("kpsewhich")
        or subprocess.run(["kpsewhich", "IEEEtran.cls"], capture_output=True).returncode
    ):
        pytest.skip("needs TeX with IEEEtran")
    analysis.plot(sweep, "latency_s", out=tmp_path / "figure.pdf")
    analysis.latex_table(
        sweep, names=NAMES, caption="At $N$ users, 100 % of runs", out=tmp_path / "table.tex"
    )
    odd = analysis.load(write_swarm(tmp_path / "odd", f"λ{HOSTILE}", energy=[3e-7], scenario=HOSTILE))
    analysis.export(odd, tmp_path / "export", tables=False)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass[journal]{IEEEtran}\usepackage{booktabs,graphicx}\begin{document}"
        r"\noindent\includegraphics{figure}\par\input{table}\input{export/summary}\end{document}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, input=b""
    )
    assert (done.returncode, b"Overfull" in done.stdout) == (0, False), done.stdout.decode(errors="replace")


@pytest.mark.parametrize(
    ("key", "title"),
    [
        ("uavs.count", "Number of UAVs"),
        ("uavs.cpu_ghz", "UAV CPU frequency (GHz)"),
        ("users.radio.bandwidth_mhz", "Bandwidth (MHz)"),
        ("uavs.max_speed_m_per_s", "Maximum UAV speed (m/s)"),
        ("tasks.latency_limit_s", "Latency limit (s)"),
        ("controllers.ppo.learning_rate", "Learning rate"),
    ],
)
def test_a_key_is_named_in_words(key, title):
    assert key_title(key) == title
