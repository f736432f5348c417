"""The compiled code's cache, on a copy of the package whose own folder cannot hold one."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sim

PROBE = """
from sim.optimum.compiled import FLOAT, entry
from sim.optimum.probe_kernel import scaled

@entry(FLOAT)
def probe(value):
    return scaled(value)

print(probe(1.0), "compiled" if probe.__wrapped__.stats.cache_misses else "cached")
"""
KERNEL = "from sim.optimum.compiled import kernel\n@kernel\ndef scaled(value):\n    return {} * value\n"


@pytest.fixture
def install(tmp_path):
    shutil.copytree(Path(sim.__file__).parent, tmp_path / "sim", ignore=shutil.ignore_patterns("__pycache__"))
    folder = tmp_path / "sim" / "optimum"
    (folder / "__pycache__").touch()  # a file in the folder's place stops even root
    (folder / "probe.py").write_text(PROBE)
    (folder / "probe_kernel.py").write_text(KERNEL.format(2))
    return tmp_path


def probe(install):
    env = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    env |= {"HOME": str(install / "home"), "XDG_CACHE_HOME": str(install / "home" / "cache")}
    command = [sys.executable, "-c", "import sim.optimum.probe"]
    return subprocess.check_output(command, cwd=install, env=env, text=True).strip()


def test_the_users_cache_serves_until_a_kernel_changes(install):
    assert [probe(install), probe(install)] == ["2.0 compiled", "2.0 cached"]
    (install / "sim" / "optimum" / "probe_kernel.py").write_text(KERNEL.format(3))
    assert probe(install) == "3.0 compiled"


def test_a_damaged_cache_is_compiled_again_and_an_unrelated_edit_is_not(install):
    probe(install)
    (index,), (code,) = install.rglob("*.nbi"), install.rglob("*.nbc")
    index.write_bytes(b"")
    assert probe(install) == "2.0 compiled"
    whole = code.read_bytes()
    code.write_bytes(whole[:200] + bytes(1000) + whole[1200:])  # still a valid pickle
    assert probe(install) == "2.0 compiled"
    (install / "sim" / "optimum" / "modes.py").write_text("")
    assert probe(install) == "2.0 cached"


def test_solvers_work_where_no_cache_can_be_written(install):
    (install / "home").touch()
    assert probe(install) == "2.0 compiled"
