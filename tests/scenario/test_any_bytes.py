"""Whatever a file holds, it gives a table or a cause in our own words."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sim.errors import InputError
from sim.scenario import load
from tests.scenario.reading import CASES, SWARM, at
from tests.scenario.test_mobility_traces import GPX

FILES = {
    name: (CASES / name).read_bytes()
    for name in ("route.plan", "route.waypoints", "walk.ns_movements", "fcd.xml")
} | {
    "walk.gpx": GPX.encode(),
    "log.csv": b"time,id,lat,lon,alt\n2024-01-01 10:00:00,a,0,20,5\n2024-01-01 10:00:09,a,0,20.001,6\n",
    "track.csv": b"0,0,1,2,3\n5,0,4,5,6\n5,1,7,8,9\n",
    "positions.csv": b"user,x,y\na,1,2\nb,30,4\n",
    "tasks.csv": b"t,user,size_mbit,cycles,deadline\n0,n1,2,3e8,1\n1.5,n0,4,5e8,2\n",
}
FILES["route.plan"] = b"".join(FILES["route.plan"].split())
KEYS = {"positions.csv": "users.positions", "tasks.csv": "users.tasks.list"}
WORLD = SWARM | {"area_m": [[0, 9], [0, 9]], "users": {"count": 2}}
WORDS = ["nan", "1e999", "1e308", "1e-320", "-", "null", "[]", "{}", '""', "9" * 30, "\n", "&", "²", "٣"]
DAMAGE = st.binary(max_size=3) | (st.sampled_from(WORDS) | st.text(',;\t "\n.-0e', max_size=3)).map(
    str.encode
)


def read(folder, name, content):
    (folder / name).write_bytes(content)
    try:
        scenario = load(WORLD, {KEYS.get(name, "uavs.motion.track"): folder / name})
    except InputError as error:
        assert name in str(error) and "cannot be read" not in str(error)
        return
    (table,) = scenario.traces.values()
    assert len(table) and np.isfinite(table.tolist()).all()
    assert name in KEYS or np.isfinite(at(scenario.uavs, 1.0)).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FILES)
@settings(max_examples=100)
@given(st.lists(st.tuples(st.integers(0, 999), st.integers(0, 4), DAMAGE), min_size=1, max_size=2))
def test_a_damaged_file(tmp_path_factory, name, damages):
    content = FILES[name]
    for place, cut, damage in damages:
        start = place % len(FILES[name])
        content = content[:start] + damage + content[start + cut :]
    read(tmp_path_factory.getbasetemp(), name, content)


@pytest.mark.filterwarnings("error")
@settings(max_examples=150)
@given(st.sampled_from(list(FILES)), st.sampled_from([b"", b"{", b"QGC WPL 110\n", b"$node_("]), st.binary())
def test_any_bytes(tmp_path_factory, name, start, content):
    read(tmp_path_factory.getbasetemp(), name, start + content)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n\r\n"), ("cp1252", "\r")]
)
def test_another_encoding_and_line_end_give_the_same_table(tmp_path, name, encoding, end):
    tables = []
    for content in (FILES[name], FILES[name].decode().replace("\n", end).encode(encoding)):
        (tmp_path / name).write_bytes(content)
        (table,) = load(WORLD, {KEYS.get(name, "uavs.motion.track"): tmp_path / name}).traces.values()
        tables.append(table.tolist())
    assert tables[0] == tables[1]


@pytest.mark.parametrize(
    ("name", "limit"), [("log.csv", "CELLS"), ("fcd.xml", "CELLS"), ("route.plan", "MISSION_BYTES")]
)
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, name, limit):
    monkeypatch.setattr(f"sim.scenario.limits.{limit}", 10)
    (tmp_path / name).write_bytes(FILES[name])
    with pytest.raises(InputError, match="limit"):
        load(WORLD, {"uavs.motion.track": tmp_path / name})


@pytest.mark.parametrize("start", [b"", b"t,x,y\n0,0,", b"$node_(0) set X_ "])
def test_a_cell_of_a_million_digits_does_not_hang(tmp_path, start):
    read(tmp_path, "track.csv", start + b"1" * 1_000_000 + b"x\n1,2,3\n")
