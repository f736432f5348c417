"""The command and the workers, in a folder whose files have the names that a researcher would give them."""

import subprocess
import sys
import sysconfig
from pathlib import Path

import pandas as pd
import pytest

COMMAND = Path(sysconfig.get_path("scripts"), "uav-mec-sim")
SHORT = ("--set", "slots=3", "--set", "bounds=false")
OWN = """
import numpy as np
from sim.control import SwarmController

class Keep(SwarmController):
    def decide(self, seen):
        return np.eye(len(seen.task_bits))
"""
SCRIPT = """
from controllers import Keep
from sim import analysis, api

listed = ["urm", Keep, type("Again", (Keep,), {})]
found = api.compare("six_uav", listed, overrides={"slots": 3, "bounds": False}, jobs=1, out="out", report=False)
print(*sorted(analysis.summary(analysis.load(found.folder))["controller"]))
"""


def call(folder, *command):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def own_files(folder, controllers):
    (folder / "analysis.py").write_text("raise SystemExit('my own analysis ran')")
    (folder / controllers).parent.mkdir(exist_ok=True)
    (folder / controllers).write_text(OWN)


@pytest.mark.parametrize(
    ("file", "command", "named"),
    [
        ("controllers.py", [sys.executable, "-m", "sim"], "controllers.py:Keep"),
        ("controllers/__init__.py", [COMMAND], "controllers:Keep"),
    ],
)
def test_the_command_and_its_workers_work_beside_a_users_files(tmp_path, file, command, named):
    own_files(tmp_path, file)
    ran = call(tmp_path, *command, "run", "six_uav", "--controller", named, *SHORT, "--out", "one")
    assert ran.returncode == 0, ran.stderr
    options = ("--controllers", f"urm,{named}", "--jobs", "1", "--no-report", "--out", "out")
    compared = call(tmp_path, *command, "compare", "six_uav", *SHORT, *options)
    assert compared.returncode == 0, compared.stderr
    rows = pd.read_csv(tmp_path / "out" / "runs.csv")[["controller", "status"]]
    assert rows.to_numpy().tolist() == [["urm", "complete"], ["Keep", "complete"]]


def test_a_script_works_beside_a_users_files(tmp_path):
    own_files(tmp_path, "controllers.py")
    (tmp_path / "script.py").write_text(SCRIPT)
    ran = call(tmp_path, sys.executable, "script.py")
    assert ran.stdout == "Again Keep urm\n", ran.stderr


def test_the_command_has_the_verbs_of_analysis_too(tmp_path):
    own_files(tmp_path, "controllers.py")
    usage = call(tmp_path, COMMAND, "--help").stdout
    assert usage.startswith("Usage: uav-mec-sim")
    verbs = {line.split()[0] for line in usage.partition("Commands:\n")[2].splitlines()}
    assert verbs >= {"run", "train", "compare", "reproduce", "check", "list"}
    assert verbs >= {"summary", "report", "replay", "export"}
    refused = call(tmp_path, COMMAND, "summary", "absent")
    assert (refused.returncode, refused.stderr) == (2, "absent does not exist.\n")


def test_a_run_imports_neither_pandas_nor_torch_nor_what_numba_compiles_with(tmp_path):
    from numba import version_info

    from sim.optimum.compiled import QUICKLY_LOADING

    command = [sys.executable, "-X", "importtime", "-m", "sim", "run", "six_uav", "--controller", "optimal"]
    first, second = (call(tmp_path, *command, "--set", "slots=3", "--out", out) for out in "ab")
    assert first.stdout.partition("Results")[0] == second.stdout.partition("Results")[0] != ""
    imported = {line.rpartition("|")[2].strip() for line in second.stderr.splitlines()}
    assert "numba" in imported and not imported & {"pandas", "torch"}
    assert "scipy.linalg" not in imported or version_info.short not in QUICKLY_LOADING
