import csv
from html.parser import HTMLParser

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.text import Text

import analysis
from tests.analysis.folders import HOSTILE, write_swarm


class Page(HTMLParser):
    """The tags of a page with their attributes, and the text that follows each."""

    def __init__(self, html):
        super().__init__()
        self.tags, self._open = [], False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append({"tag": tag, "text": "", **dict(attributes)})
        self._open = True

    def handle_endtag(self, tag):
        self._open = False

    def handle_data(self, text):
        if self._open:
            self.tags[-1]["text"] += text

    def all(self, tag, field="text"):
        return [found[field] for found in self.tags if found["tag"] == tag]


def read_page(path):
    return Page(path.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    return analysis.load(write_swarm(tmp_path_factory.mktemp("résultats d'été"), HOSTILE, scenario=HOSTILE))


@pytest.fixture(scope="module")
def report(hostile, tmp_path_factory):
    """Written over the remains of an earlier report, and beside a file of the user's."""
    folder = tmp_path_factory.mktemp("my paper")
    (folder / "figures").mkdir()
    (folder / "figures/photo.png").write_text("mine")
    for earlier in ("report.html", "figures/energy.pdf", "figures/batteries.png"):
        (folder / earlier).write_text("Written by uav-mec-sim analysis")
    claims = ("Claims", "As measured.", pd.DataFrame({"Claim": [HOSTILE], "Ours": [0.123456]}))
    return analysis.report(hostile, folder / "report.html", [claims], title=HOSTILE, introduction="<b>Budget")


def test_the_report_leads_with_the_callers_text_and_keeps_names_as_text(report):
    page = read_page(report)
    assert (page.all("h1"), page.all("p")[0], page.all("h3")[0]) == ([HOSTILE], "<b>Budget", "Claims")
    assert page.all("td")[:3] == [HOSTILE, "0.1235", HOSTILE]
    assert ["alert" in script for script in page.all("script")] == [False]


def test_the_report_stands_alone_and_saves_each_figure_twice(report):
    page = read_page(report)
    names = ["energy", "violations", "latency", "first-slots", "graph", "energy-by-uav", "timeline"]
    assert page.all("figure", "id") == names
    assert all(source.startswith("data:") for source in page.all("img", "src") + page.all("link", "href"))
    for name in names:
        assert (report.parent / f"figures/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert b"/FontFile2" in (report.parent / f"figures/{name}.pdf").read_bytes()  # TrueType, not Type 3


def test_a_report_removes_its_own_stale_figures_but_not_the_users(report):
    assert not (report.parent / "figures/batteries.png").exists()
    assert (report.parent / "figures/photo.png").read_text() == "mine"


@pytest.mark.parametrize(
    ("write", "out", "mine"),
    [
        (analysis.report, "report.html", "report.html"),
        (analysis.report, "report.html", "figures/timeline.pdf"),
        (analysis.report, "report.html", "figures"),
        (analysis.replay, "replay.html", "replay.html"),
        (analysis.export, ".", "notes.txt"),
    ],
)
def test_a_users_file_is_never_overwritten(hostile, tmp_path, write, out, mine):
    (tmp_path / mine).parent.mkdir(exist_ok=True)
    (tmp_path / mine).write_text("mine")
    with pytest.raises(analysis.AnalysisError, match="another --out"):
        write(hostile, tmp_path / out)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_a_notebook_shows_the_summary_with_names_as_text(hostile):
    page = Page(hostile._repr_html_())
    assert (page.all("td")[:3], page.all("script")) == ([HOSTILE, "1", "25"], [])


def test_exported_tables_hold_what_the_parts_hold(tmp_path):
    run = write_swarm(tmp_path / "run", energy=[1 / 3, 1e-9, 2e15], part_slots=2)
    out = analysis.export(analysis.load(run), tmp_path / "out")
    for name in ("slots", "uavs", "pieces", "positions", "edges"):
        exported = pd.read_csv(out / f"tables/run/{name}.csv")
        pd.testing.assert_frame_equal(
            exported, pd.read_parquet(run / name), check_dtype=False, rtol=1e-15, atol=0
        )


def test_exports_keep_names_as_text(hostile, tmp_path):
    out = analysis.export(hostile, tmp_path, tables=False)
    assert pd.read_csv(out / "summary.csv")["controller"].tolist() == [f"'{HOSTILE}"]
    rendered = Page(MarkdownIt().enable("table").render((out / "summary.md").read_text(encoding="utf-8")))
    assert rendered.all("td")[:3] == [HOSTILE, "1", "25"]
    assert (
        r"=1+1 \textless{}script\textgreater{}alert(1)\textless{}/script\textgreater{} "
        r"\$\textbackslash{}frac\{a\$ "
        r"{[}bold{]}{*}b{*}\textbar{}c\_d \& 5\% \#\{\textasciitilde{}\textasciicircum{}\} & 1 & 25 &"
    ) in (out / "summary.tex").read_text(encoding="utf-8")


@given(st.text(r"ab1 \`*_[]()|$~<>&#!-=;:", min_size=1).filter(lambda name: name == name.strip()))
def test_any_name_survives_a_markdown_table(name):
    table = analysis.markdown_table(pd.DataFrame({"name": [name], "next": ["x"]}))
    assert Page(MarkdownIt().enable(["table", "strikethrough"]).render(table)).all("td") == [name, "x"]


@given(name=st.text('=+-@\t\r\n",a1', min_size=1))
def test_no_text_in_a_csv_starts_a_formula(tmp_path_factory, name):
    path = tmp_path_factory.getbasetemp() / "names.csv"
    analysis.write_csv(pd.DataFrame({name: [name], "number": [-1.5]}), path)
    with path.open(newline="", encoding="utf-8") as file:
        (heading, _), (cell, number) = csv.reader(file)
    assert heading == cell in (name, f"'{name}")
    assert cell[0] not in "=+-@\t\r"
    assert number == "-1.5"


def test_the_terminal_obeys_neither_markup_nor_control_characters(tmp_path, capsys):
    analysis.print_summary(analysis.load(write_swarm(tmp_path, f"\x1b[2J{HOSTILE}:smile:")))
    printed = capsys.readouterr().out
    assert f"[2J{HOSTILE}:smile:" in printed
    assert "\x1b" not in printed


def test_a_narrow_terminal_gets_each_world_above_its_rows(tmp_path, capsys, monkeypatch):
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": "80"}.items():
        monkeypatch.setenv(name, value)
    for count in (1, 2):
        write_swarm(tmp_path / str(count), energy=[count], settings={"uavs": {"count": count}})
    analysis.print_summary(analysis.load(tmp_path))
    words = " ".join(Text.from_ansi(capsys.readouterr().out).plain.split())
    assert "pair, uavs.count=1 urm 1 1 2 0 pair, uavs.count=2 urm 1 2 4 0" in words
