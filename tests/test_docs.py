"""Runs what the manual shows: each page's `sh` and `python` blocks in order, from an empty folder.

A block whose first line is `# file: NAME` is saved and not run. Scenarios and training are shortened.
"""

import re
import shlex
from functools import partial
from pathlib import Path

import pytest
from typer.testing import CliRunner

import sim.analysis.cli
import sim.cli
from docs import reference
from sim.scenario import files

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(?:# file: (\S+)\n)?(.*?)^```", re.MULTILINE | re.DOTALL)
COMMANDS = {"sim": sim.cli.app, "analysis": sim.analysis.cli.app}


def shortened(data, own=(), complete=files.complete):
    data["slots"] = min(data.get("slots", 1000), 30)
    for name in ("maddpg", "ddpg", "ppo", "gnn", *own):
        data.setdefault("controllers", {}).setdefault(name, {}).update(updates=3, initial_slots=64)
    return complete(data)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere_and_its_examples_run(page, tmp_path, monkeypatch):
    text, names = page.read_text(encoding="utf-8"), {}
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(files, "complete", partial(shortened, own=["reinforce"] * ("reinforce.py" in text)))
    (tmp_path / "scenarios").symlink_to(ROOT / "scenarios")
    for language, file, code in BLOCK.findall(text):
        if file:
            Path(file).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(re.sub(r"STEPS = [\d_]+", "STEPS = 512", code), names)
        elif language == "sh":
            for line in filter(None, code.replace("\\\n", " ").splitlines()):
                python, flag, module, *arguments = shlex.split(line, comments=True)
                assert (python, flag) == ("python", "-m"), line
                done = CliRunner().invoke(COMMANDS[module], arguments, catch_exceptions=False)
                assert done.exit_code == 0, (line, done.output)


def test_the_tables_of_keys_and_options_match_their_declarations():
    for page, text in reference.pages().items():
        assert page.read_text(encoding="utf-8") == text, "run python -m docs.reference"
