import errno
import os
import stat
import subprocess
import sys

import numpy as np
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from sim import api
from sim.errors import InputError
from sim.results.folder import LOCK, claim
from sim.results.tables import write_part

fcntl = pytest.importorskip("fcntl", reason="locks and permissions are those of Unix")

KILLED = """
import os, sys
from pathlib import Path
import numpy as np
from sim.results.tables import write_parts

write_parts(Path(sys.argv[1]), {"slots": {"slot": np.arange(3)}})
Path.replace = lambda *_: os._exit(9)
write_parts(Path(sys.argv[1]), {"slots": {"slot": np.arange(3, 6)}}, 1)
"""


@pytest.fixture(params=[errno.ENOLCK, errno.ENOSYS])
def no_locks(request, monkeypatch):
    def flock(*_):
        raise OSError(request.param, os.strerror(request.param))

    monkeypatch.setattr(fcntl, "flock", flock)


def test_without_locks_a_folder_is_marked_and_only_resuming_takes_it_over(tmp_path, no_locks):
    with claim(tmp_path):
        with pytest.raises(InputError, match="is not empty"), claim(tmp_path):
            pass
        left = (tmp_path / LOCK).read_text()
        assert f"process {os.getpid()}" in left
    assert not list(tmp_path.iterdir())
    (tmp_path / LOCK).write_text(left)  # as a kill leaves it
    with claim(tmp_path, reuse=True):
        pass
    assert not list(tmp_path.iterdir())


def test_a_run_needs_no_locks(tmp_path, no_locks):
    result = api.run("six_uav", "urm", overrides=["slots=2", "bounds=false"], out=tmp_path)
    assert result.summary["status"] == "complete"


def test_other_users_can_read_a_run_and_its_empty_lock(tmp_path):
    modes, out = {}, tmp_path / "out"

    def look(*_):
        modes.update({path: path.stat() for path in [out, *out.rglob("*")]})

    umask = os.umask(0o022)
    try:
        api.run("six_uav", "urm", overrides=["slots=2", "bounds=false"], out=out, progress=look)
    finally:
        os.umask(umask)
    look()
    assert modes[out / LOCK].st_size == 0
    assert {stat.filemode(one.st_mode) for one in modes.values()} == {"drwxr-xr-x", "-rw-r--r--"}


def test_polars_reads_a_table_whose_writer_was_killed(tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path]).returncode == 9
    assert len(list(tmp_path.rglob(".*"))) == 1
    assert polars.read_parquet(tmp_path / "slots")["slot"].to_list() == [0, 1, 2]


@given(
    st.sampled_from(["f8", "f4", "i8", "i2", "u4", "?", "U3"]).flatmap(
        lambda kind: arrays(kind, st.integers(1, 20))
    ),
    st.booleans(),
)
@example(np.array(["é", "é", "é", "", "done", "done", "done"]), True)
def test_a_column_is_stored_as_pyarrow_itself_would_store_it(tmp_path_factory, values, as_objects):
    values = (values.astype(object) if as_objects and values.dtype.kind == "U" else values)[::-2]
    write_part(folder := tmp_path_factory.getbasetemp() / "columns", {"value": values})
    assert (
        pq.read_table(folder)["value"].to_pylist() == pa.array(values.tolist(), from_pandas=True).to_pylist()
    )
    assert pq.read_table(folder)["value"].type == pa.array(values).type
