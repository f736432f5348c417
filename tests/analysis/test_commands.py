import os
import subprocess
import sys
from pathlib import Path

import pytest

from sim.analysis.cli import main
from tests.analysis.folders import write_swarm

ROOT = Path(__file__).parents[2]


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_swarm(tmp_path / "mes résultats/urm")
    write_swarm(tmp_path / "mes résultats/lc", "lc", status="interrupted", planned=9)
    (tmp_path / "empty").mkdir()

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["analysis", *arguments])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run


def test_results_go_to_standard_output_and_notes_to_standard_error(command):
    status, out, err = command("summary", "mes résultats", "--baseline", "urm")
    assert status == 0
    assert "lc (interrupted at slot 4)" in out
    assert "4 of 9 slots" in err


@pytest.mark.parametrize(("verb", "made"), [("replay", "replay.html"), ("export", "export/summary.tex")])
def test_outputs_go_into_the_folder_and_are_not_taken_for_results(command, verb, made):
    assert command(verb, "mes résultats")[0] == 0
    assert Path("mes résultats", made).is_file()
    assert command("summary", "mes résultats")[2].count("Note:") == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["summary", "absent"], "absent does not exist"),
        (["summary", "empty"], "No results to analyse in empty"),
        (["summary", "mes résultats/urm/summary.json"], "is not a folder"),
        (["report", "mes résultats", "--baseline", "lc"], "No complete run has the baseline lc"),
        (["replay", "mes résultats", "--start", "4"], "The longest has 4 slots"),
        (["replay", "mes résultats", "--start", "3", "--stop", "2"], "start < stop"),
        (["export", "mes résultats", "--out", "mes résultats/urm/summary.json/x"], "summary.json"),
    ],
)
def test_bad_input_exits_with_2_and_says_why(command, arguments, message):
    status, out, err = command(*arguments)
    assert (status, out) == (2, "")
    assert message in err


def python(*arguments, **environment):
    return subprocess.run(
        [sys.executable, *arguments], cwd=ROOT, env=os.environ | environment, capture_output=True, check=True
    )


def test_help_waits_for_no_heavy_library():
    finished = python("-X", "importtime", "-m", "analysis", "--help")
    assert b"replay" in finished.stdout
    assert not any(name in finished.stderr for name in (b"numpy", b"pandas", b"matplotlib", b"pydantic"))


def test_a_console_without_unicode_gets_the_summary_too(tmp_path):
    for seed in (1, 2):
        write_swarm(tmp_path / str(seed), "λ", seed=seed, energy=[seed])
    printed = python(
        "-m", "analysis", "summary", tmp_path, "--baseline", "λ", PYTHONIOENCODING="ascii"
    ).stdout
    assert b"2 +/- 6" in printed


def test_one_command_draws_a_figure_and_one_makes_a_table(command):
    write_swarm(Path("mes résultats/mine"), "users=mine+flight=a,b", energy=[1])
    named = ["--name", "users=mine+flight=a,b=Mine, k=2", "--controllers", "users=mine+flight=a,b"]
    assert command("plot", "mes résultats", "--metric", "latency_s", *named)[0] == 0
    assert Path("mes résultats/latency_s.pdf").read_bytes().startswith(b"%PDF")
    status, out, _ = command("table", "mes résultats", "--columns", "energy_total_j,latency_s", *named)
    assert (status, "Mine, k=2 & 2 & 0.5 \\\\\n\\bottomrule" in out) == (0, True)
