import json
import os
import subprocess
import sys
import threading
from hashlib import sha256
from importlib import import_module

import cloudpickle
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim.plugins.fingerprint import digest, fingerprint, sources_behind
from sim.plugins.sources import with_imports

NOTEBOOK = """
import dataclasses, enum, functools, re
import numpy as np
from sim.control import Options, SwarmController

POWER = 2
NAMES = {"north", "south", "east", "west"}
TABLE = np.arange(5000.0)
PATTERN = re.compile("a+")
UNUSED = 1

class Mood(enum.Enum):
    CALM = 11

@dataclasses.dataclass(frozen=True)
class Gains:
    first: float = 0.5

class Knobs(Options):
    k: float = 1.0

def weigh(values, floor=0.25):
    return [max(value, floor) ** POWER for value in values]

class Base(SwarmController):
    @staticmethod
    def scale():
        return 3

class Pow(Base):
    options_type = Knobs
    kept = 0.75

    def __init__(self, *arguments):
        super().__init__()
        self.made_with = arguments, {}

    @property
    def offset(self):
        return 7

    @functools.cached_property
    def spread(self):
        return 13

    def decide(self, seen):
        if seen.slot in {"up", "down", "left"} or PATTERN.match("b"):
            return Mood.CALM, Gains(), NAMES
        return np.diag(weigh(seen.task_bits)) + TABLE[0]
"""


def notebook(text=NOTEBOOK):
    names = {"__name__": "__main__"}
    exec(text, names)
    return names


class Made:
    def __init__(self, *arguments, **named):
        self.made_with = arguments, named


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Where `write` puts modules that can be imported, and that are forgotten afterwards."""
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    for name in [name for name in sys.modules if name.startswith("own_")]:
        del sys.modules[name]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("+ TABLE[0]", "- TABLE[0]"),
        ("POWER = 2", "POWER = 3"),
        ("max(value", "min(value"),
        ("floor=0.25", "floor=0.5"),
        ("np.arange(5000.0)", "np.arange(5000.0); TABLE[2500] = 0"),
        ('"west"', '"wets"'),
        ('"a+"', '"a*"'),
        ("kept = 0.75", "kept = 0.7"),
        ("return 3", "return 4"),
        ("return 7", "return 8"),
        ("return 13", "return 14"),
        ("CALM = 11", "CALM = 12"),
        ("first: float = 0.5", "first: float = 0.6"),
    ],
)
def test_an_edit_to_what_a_notebook_class_uses_changes_its_code(old, new):
    before, after = (fingerprint(notebook(text)["Pow"]) for text in (NOTEBOOK, NOTEBOOK.replace(old, new)))
    assert before.keys() == after.keys() == {"code"}
    assert before != after


def test_comments_and_unused_values_change_nothing():
    edited = "# a first line\n" + NOTEBOOK.replace("UNUSED = 1", "UNUSED = 2")
    assert fingerprint(notebook(edited)["Pow"]) == fingerprint(notebook()["Pow"])


def test_another_process_finds_the_same_from_the_source_and_from_a_pickle(tmp_path):
    making = "Pow(NAMES, TABLE[::2], weigh, Gains(), np.random.default_rng(1))"
    text = NOTEBOOK.replace("functools.cached_property", "property")  # which Python 3.11 cannot pickle
    made = eval(making, notebook(text))
    (tmp_path / "script.py").write_text(
        f"{text}\nimport json, pickle, sys\nfrom sim.plugins.fingerprint import fingerprint\n"
        f"print(json.dumps([fingerprint({making}), fingerprint(pickle.load(sys.stdin.buffer))]))"
    )
    answer = subprocess.check_output(
        [sys.executable, tmp_path / "script.py"],
        input=cloudpickle.dumps(made),
        env=os.environ | {"PYTHONHASHSEED": "5"},
    )
    assert json.loads(answer) == [fingerprint(made)] * 2


def test_a_class_made_by_a_function_is_known_by_the_values_that_it_closes_over():
    def make(power):
        class Pow:
            def decide(self, seen):
                return seen**power

        return Pow

    assert fingerprint(make(2)) == fingerprint(make(2)) != fingerprint(make(3))


def test_a_class_in_a_package_is_known_by_its_file_and_by_the_files_that_it_imports(folder):
    own = "from . import near\nclass Mine:\n    def decide(self):\n        import own_loose.far\n"
    files = {
        "own_pack/__init__.py": "",
        "own_pack/mine.py": own,
        "own_pack/near.py": "from own_deep import K",
    }
    write(folder, files | {"own_deep.py": "K = 1", "own_loose/far.py": "", "own_pack/plots.py": ""})
    kind = import_module("own_pack.mine").Mine
    seen = [fingerprint(kind)]
    assert seen[0]["file"] == sha256(own.encode()).hexdigest()
    write(folder, {"own_pack/plots.py": "# edited"})
    assert fingerprint(kind) == seen[0]
    for name in ("own_deep.py", "own_loose/far.py", "own_pack/__init__.py"):
        write(folder, {name: "K = 2"})
        seen.append(fingerprint(kind))
    assert len({one["imports"] for one in seen}) == 4
    assert len({one["file"] for one in seen}) == 1


@pytest.mark.parametrize(
    "text",
    [
        "import own_gain\nclass Mine:\n    def decide(self): return own_gain.gain()",
        "from own_gain import gain\nclass Mine:\n    def decide(self): return gain()",
        "class Mine:\n    def decide(self):\n        from own_gain import gain",
        "from own_gain import Base\nclass Mine(Base): pass",
    ],
)
def test_a_notebook_class_is_also_known_by_the_files_that_it_uses(folder, text):
    source = "def gain(): return 1\nclass Base: pass\n"
    write(folder, {"own_gain.py": source})
    kind = notebook(text)["Mine"]
    before = fingerprint(kind)
    assert sources_behind(kind) == {folder: {"own_gain.py": source.encode()}}
    write(folder, {"own_gain.py": source.replace("1", "2")})
    assert fingerprint(kind)["imports"] != before["imports"]


def test_a_broken_file_that_is_never_imported_does_no_harm(tmp_path):
    write(tmp_path, {"mine.py": "if False:\n    import broken, numpy", "broken.py": "def ("})
    assert with_imports(tmp_path, [tmp_path / "mine.py"]).keys() == {"mine.py", "broken.py"}


def test_one_element_of_a_large_argument_counts_and_its_layout_does_not():
    table = np.zeros((300, 300))
    other = table.copy()
    other[150, 150] = 1e-12
    assert fingerprint(Made(table)) == fingerprint(Made(np.asfortranarray(table))) != fingerprint(Made(other))
    assert fingerprint(Made(a=1, b=2)) == fingerprint(Made(b=2, a=1)) != fingerprint(Made(a=2, b=1))
    assert fingerprint(Made()) == fingerprint(Made)


def test_later_state_does_not_count_even_in_an_argument():
    weights = np.zeros(3)
    made = Made(weights)
    before = fingerprint(made)
    weights += 1
    made.decisions = 9
    assert fingerprint(made) == before != fingerprint(Made(weights))


def test_networks_are_known_by_their_weights():
    import torch

    def network(seed):
        torch.manual_seed(seed)
        return torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.ReLU())

    assert digest(network(0)) == digest(network(0)) != digest(network(1))


def test_arguments_may_hold_themselves_and_what_cannot_be_pickled():
    def tangle(number):
        loop = [number, threading.Lock()]
        loop.append(loop)
        return loop

    assert digest(tangle(1)) == digest(tangle(1)) != digest(tangle(2))


VALUES = st.recursive(
    st.none() | st.integers(0, 2) | st.text("a1', ", max_size=2) | st.binary(max_size=1),
    lambda inner: (
        st.lists(inner, max_size=2) | st.tuples(inner) | st.dictionaries(st.sampled_from("xy"), inner)
    ),
    max_leaves=3,
)


@given(VALUES, VALUES)
def test_plain_values_have_one_digest_exactly_if_they_are_equal(first, second):
    assert (digest(first) == digest(second)) == (first == second)
    assert digest(first) == digest(cloudpickle.loads(cloudpickle.dumps(first)))
