import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy.io import savemat

from sim.errors import InputError
from sim.scenario import load
from tests.scenario.reading import CASES, SWARM, stored_and_loaded

TABLE = [[10.5, 2.0], [3.25, 40.0], [0.0, 7.125]]


def tasks(path, extra="", slots=3):
    overrides = ["uavs.count=2", f"slots={slots}", f"tasks.size_mbit={{trace='{path}'{extra}}}"]
    return load("six_uav", overrides).traces["tasks.size_mbit.trace"].tolist()


@pytest.mark.parametrize(
    "text",
    [
        "10.5,2\n3.25,40\n0,7.125",
        "\ufeff10.5,2\r\n3.25,40\r\n0,7.125\r\n",
        "UAV 0;UAV 1\n10,5;2\n3,25;40\n0;7,125\n",
        "10.5\t2\n\n3.25\t40\n\t\n0\t7.125\n\n",
        "Tasks of run 7,\n,\na,b\n10.5,2\n3.25,40\n0,7.125\n,\n",
        "Slot,a,b\n1,10.5,2\n2,3.25,40\n3,0,7.125\n",
        ",0,1\n0,10.5,2\n1,3.25,40\n2,0,7.125\n",
        "0,10.5,2\n1,3.25,40\n2,0,7.125\n",
        '"a","b"\n"1","10.5","2"\n"2","3.25","40"\n"3","0","7.125"\n',
        "a,b,slot\nMbit,Mbit,-\n10.5,2,0\n3.25,40,1\n0,7.125,2\n",
        'a,b\n"10,5",2\n"3,25",40\n0,"7,125"\n',
        "time,a,b\n00:00:00,10.5,2\n00:00:10,3.25,40\n00:00:20,0,7.125\n",
        "Seed,7\nRuns,3\nUAV 1,UAV0\n2,10.5\n40,3.25\n7.125,0\n",
        "slot,a,b\n-,-,-\n1,10.5,2\n2,3.25,40\n3,0,7.125\n",
        "uav1,uav0\n[Mbit/slot],[Mbit/slot]\n2,10.5\n40,3.25\n7.125,0\n",
        "a,weather,b,note\n10.5,sun,2,\n3.25,rain,40,2\n0,rain,7.125,the end\n",
        "Zeit,uav0,uav1\n10,10.5,2\n20,3.25,40\n30,0,7.125\n",
        "uav1,uav0\n2,10.5\n40,3.25\n7.125,0\n",
        "# a b\n1.05e+01 2.0e+00\n3.25e+00 4.0e+01\n0.0e+00 7.125e+00\n",
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_result(saved, text):
    assert tasks(saved(text)) == TABLE


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("10.5,3.25,0,1\n2,40,7.125,1\n", "transposed"),
        ("10.5,2\n3.25,40\n", "has 2 rows, but slots is 3"),
        ("10.5,2\n3.25,\n0,7\n", "no value in line 2, column 2"),
        ("10.5,2\n3.25,n/a\n0,7\n", "line 2, column 2"),
        ("10.5,2\n3.25,nan\n0,7\n", "line 2, column 2"),
        ("1,000\t2\n3\t4\n5\t6\n", "decimals or thousands"),
        ("0,1\n10.5,2\n3.25,40\n0,7.125\n", "header = true or header = false"),
        ("slot,a,b\n0,1,2\n1,3,4\n3,5,6\n", "gaps"),
        ("10.5,2\n-3,40\n0,7\n", "tasks.size_mbit gives -3"),
        *(
            (f"a,b\n{bad}\n1,2\n3,4\n5,6\n", "line 2, column 1")
            for bad in ("#N/A,2", "NA,NA", "1O,2", "x,2", "-,-")
        ),
        ("NA,1\n1,2\n3,4\n5,6\n", "line 1, column 1"),
        ("1.200,5;2\n1;2\n3;4\n5;6\n", "line 1, column 1"),
        ("1;2\n3;4\n5;6\nSource: lab, 2024\n", "line 4, column 1"),
        ("a,b\nkbit,kbit\n1,2\n3,4\n5,6\n", "tasks are in Mbit"),
        ("uav,slot0,slot1\n0,1,2\n1,3,4\n2,5,6\n", "transposed"),
        ("uav1,uav1\n1,2\n3,4\n5,6\n", "two columns for one UAV"),
        ("".join(f"{row},7.5\n" for row in range(10)), "counts its rows"),
        ("Zeit,uav0\n0.2,7\n0.9,3\n1.1,5\n", "tells their time"),
        ("Sekunde,Last\n10,7\n20,3\n30,5\n", "tells their time"),
        ("".join(f"{row**2},7.5\n" for row in range(8)), "tells their time"),
        ("ArrivalTime,Size\n0.2,4\n0.7,6\n1.4,5\n", "list of tasks"),
        ("slot,uav,size\n0,0,4\n0,1,6\n1,0,5\n", "list of tasks"),
        ("a,b\n1,2 Mbit\n3,4 Mbit\n5,6 Mbit\n4,1 Mbit\n", "line 2, column 2"),
        ("", "no row of numbers"),
    ],
)
def test_an_unclear_table_gets_its_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        tasks(saved(text))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1251", "gbk"])
def test_text_is_read_in_the_encodings_that_windows_saves(tmp_path, encoding):
    name = {"cp1251": "БПЛА", "gbk": "无人机"}.get(encoding, "Gerät")
    text = f"{name} 1\t{name} 0\r\n2\t10,5\r\n40\t3,25\r\n7,125\t0\r\n"
    (tmp_path / "t.txt").write_bytes(text.encode(encoding))
    assert tasks(tmp_path / "t.txt") == TABLE


def test_a_workbook_is_read_by_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as workbook:
        pd.DataFrame(TABLE, columns=["a", "b"]).to_excel(workbook, sheet_name="Monday", startrow=2)
        pd.DataFrame(TABLE[::-1]).to_excel(workbook, sheet_name="Tuesday")
    assert tasks(tmp_path / "t.xlsx") == TABLE
    assert tasks(tmp_path / "t.xlsx", ", variable='Tuesday'") == TABLE[::-1]


def test_a_workbooks_row_of_errors_is_not_taken_for_an_empty_row(tmp_path):
    pd.DataFrame([*TABLE, ["#DIV/0!"] * 2, *TABLE], columns=["a", "b"]).to_excel(
        tmp_path / "t.xlsx", index=False
    )
    with pytest.raises(InputError, match="line 5, column 1"):
        tasks(tmp_path / "t.xlsx")


def test_a_workbook_is_refused_by_its_unpacked_size(tmp_path, monkeypatch):
    pd.DataFrame(TABLE).to_excel(tmp_path / "t.xlsx")
    monkeypatch.setattr("sim.scenario.limits.TRACE_BYTES", (tmp_path / "t.xlsx").stat().st_size)
    with pytest.raises(InputError, match="unpacks to more"):
        tasks(tmp_path / "t.xlsx")


def test_a_column_that_rises_can_be_declared_a_uavs(saved):
    rows = [[row, 7.5] for row in range(10)]
    assert tasks(saved("".join(f"{a},{b}\n" for a, b in rows)), ", header=false", slots=10) == rows


@settings(max_examples=150)
@given(
    table=arrays(int, (4, 2), elements=st.integers(300, 9999)),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,"]),
    title=st.sampled_from([[], [["Tasks of run 7"], []]]),
    head=st.sampled_from([[], [["slot", "uav_0", "uav_1"]], [["slot", "a", "b"], ["-", "Mbit", "Mbit"]]]),
    first_column=st.sampled_from([0, 1]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_mixture_of_forms_gives_the_clean_result(
    tmp_path_factory, table, marks, title, head, first_column, end
):
    path, clean = tmp_path_factory.getbasetemp() / "mixed.csv", (table / 100).tolist()
    rows = [
        [str(slot), *(str(mbit).replace(".", marks[1]) for mbit in row)] for slot, row in enumerate(clean)
    ]
    lines = title + [row[first_column:] for row in head + rows]
    path.write_text(end.join(map(marks[0].join, lines)), newline="")
    assert tasks(path, slots=4) == clean


def test_one_column_with_decimal_commas_is_not_taken_for_two(saved):
    path = saved("1,5\n2,25\n3,5\n")
    with pytest.raises(InputError, match="one with decimal commas"):
        load("six_uav", ["uavs.count=1", "slots=3", f"tasks.size_mbit={{trace='{path}'}}"])


def test_a_path_that_is_set_may_also_start_in_the_current_folder(saved, monkeypatch):
    monkeypatch.chdir(saved("10.5,2\n3.25,40\n0,7.125").parent)
    assert tasks("table.csv") == TABLE


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("10500,2000\n3250,40000\n0,7125", "kbit"),
        ("a (MB),b (MB)\n1.3125,0.25\n0.40625,5\n0,0.890625", "MByte"),
        ("a,b\nbits,bits\n10500000,2e6\n3250000,4e7\n0,7125000", "bit"),
    ],
)
def test_sizes_may_have_any_unit_and_are_stored_in_mbit(saved, tmp_path, text, unit):
    scenario = load(SWARM, {"slots": 3, "tasks.size_mbit": {"trace": saved(text), "unit": unit}})
    for one in (scenario, stored_and_loaded(scenario, tmp_path)):
        assert_allclose(one.tasks.trace_bits, np.multiply(TABLE, 1e6))


def test_a_unit_must_agree_with_the_header_and_is_not_for_gains(saved):
    with pytest.raises(InputError, match="tasks are in kbit"):
        tasks(saved("a Mbit,b Mbit\n1,2\n3,4\n5,6\n"), ", unit='kbit'")
    with pytest.raises(InputError, match="for a trace of sizes"):
        load("wpt_thirty", {"channel.gain": {"trace": [[1e-6] * 30], "unit": "kbit"}, "slots": 1})


def test_the_columns_of_a_trace_can_be_chosen(saved):
    path = saved("load,south,north\n9,2,10.5\n8,40,3.25\n9,7.125,0\n")
    trace = {"file": path, "columns": {"uav_0": "North", "uav_1": 2}}
    assert load(SWARM, {"slots": 3, "tasks.size_mbit": trace}).settings.tasks.size_mbit.tolist() == TABLE


def test_the_case_of_a_task_list_is_not_read_as_five_uavs():
    with pytest.raises(InputError, match=r"list of tasks.*users\.tasks\.list"):
        load(CASES / "task_list.toml")


def test_a_quote_that_is_never_closed_does_not_swallow_rows(saved):
    with pytest.raises(InputError, match=r"stray quote.*line 5"):
        tasks(saved('a,b,note\n1,2,\n3,4,\n5,6,\n7,8,"oh\n9,9,\n'))


def test_a_header_of_numbers_can_be_declared(saved):
    assert tasks(saved("0,1\n10.5,2\n3.25,40\n0,7.125\n"), ", header=true") == TABLE


@given(arrays(float, (4, 2), elements=st.floats(2.5, 1e5)))
def test_every_digit_survives_a_csv(tmp_path_factory, table):
    path = tmp_path_factory.getbasetemp() / "digits.csv"
    np.savetxt(path, table, delimiter=",")
    assert tasks(path, slots=4) == table.tolist()


def test_npy_and_mat_files(tmp_path):
    np.save(tmp_path / "t.npy", TABLE)
    savemat(tmp_path / "t.mat", {"input_h": TABLE, "other": [1]})
    assert tasks(tmp_path / "t.npy") == tasks(tmp_path / "t.mat", ", variable='Input_H'") == TABLE
    with pytest.raises(InputError, match='needs variable = "name"'):
        tasks(tmp_path / "t.mat")


def test_a_matlab_v73_file_gets_the_remedy(tmp_path):
    (tmp_path / "t.mat").write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(512))
    with pytest.raises(InputError, match="'-v7'"):
        tasks(tmp_path / "t.mat")


def test_gains_in_db_get_the_remedy(saved):
    path = saved("-52,-60\n")
    with pytest.raises(InputError, match="dB"):
        load("wpt_thirty", ["devices.count=2", "slots=1", f"channel.gain={{trace='{path}'}}"])


@pytest.mark.filterwarnings("error")
@settings(max_examples=200)
@given(
    st.integers(0, 40),
    st.integers(0, 9),
    st.binary(max_size=4) | st.text(',;\t "\n.-0e', max_size=4).map(str.encode),
)
def test_any_damage_gives_a_table_or_a_cause_of_our_own(tmp_path_factory, at, cut, damage):
    content, path = (
        b"slot,a,b\n1,10.5,2\n2,3.25,40\n3,0,7.125\n",
        tmp_path_factory.getbasetemp() / "damaged.csv",
    )
    path.write_bytes(content[:at] + damage + content[at + cut :])
    try:
        assert np.isfinite(tasks(path)).all()
    except InputError as error:
        assert "cannot be read" not in str(error)
