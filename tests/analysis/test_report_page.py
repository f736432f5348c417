"""The report in a browser, after it was copied away from its folder."""

import shutil

import pandas as pd
import pytest

import analysis
from tests.analysis.folders import HOSTILE, write_swarm


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    for seed in (0, 1):
        write_swarm(folder / f"a{seed}", "urm", seed=seed, energy=[100 + 200 * seed])
        write_swarm(folder / f"b{seed}", HOSTILE, seed=seed, energy=[75 + 150 * seed])
    return analysis.report(analysis.load(folder), folder / "report.html")


@pytest.fixture
def alone(report, tmp_path):
    return shutil.copy(report, tmp_path / "copy.html")


def saved(page, link):
    with page.expect_download() as download:
        link.click()
    return download.value.path()


def test_it_opens_with_the_answer_and_links_the_replay(report, open_page):
    page = open_page(report)
    assert (
        page.locator("h1 + p")
        .inner_text()
        .startswith(f"{HOSTILE} has the lowest weighted energy: 25 % below urm")
    )
    assert "Zero for every controller, and not drawn: violations." in page.locator("#energy").inner_text()
    page.get_by_role("link", name="Replay").click()
    assert page.title() == "Replay of pair"


def test_tables_and_figures_are_saved_and_copied_from_the_page_alone(alone, open_page):
    page = open_page(alone)
    table = pd.read_csv(saved(page, page.get_by_label("Save as CSV").first))
    assert table["Controller"].tolist() == ["urm", f"'{HOSTILE}"]
    assert table["Weighted energy (J/slot)"].tolist() == [200, 150]
    assert table["Weighted energy (J/slot), 95 % half-width"][0] == pytest.approx(12.706 * 100, rel=1e-4)
    latex = saved(page, page.get_by_label("Save as LaTeX").first).read_text(encoding="utf-8")
    assert r"\textbf{25}" in latex
    assert saved(page, page.get_by_text("Save as PDF").first).read_bytes().startswith(b"%PDF")

    page.get_by_label("Copy as LaTeX").first.click()
    page.evaluate("document.body.append(document.createElement('textarea'))")
    page.locator("textarea").press("ControlOrMeta+v")
    assert page.locator("textarea").input_value() == latex


@pytest.mark.parametrize("width", [390, 1100])
def test_nothing_is_cut_off(alone, open_page, width):
    cut_off = """() => [...document.querySelectorAll("body, body *")].filter((element) =>
        element.getBoundingClientRect().right > innerWidth || element.scrollWidth > element.clientWidth + 1
    ).map((element) => element.outerHTML.slice(0, 80))"""
    assert open_page(alone, width=width).evaluate(cut_off) == []
