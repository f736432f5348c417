"""The replay in headless Chromium, used as a reader would."""

import pandas as pd
import pytest
from playwright.sync_api import expect

import analysis
from tests.analysis.folders import HOSTILE, write_swarm, write_table

MARGIN_PX = 44  # the two UAVs stand this far from the map's sides


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    """Under `heavy` the loads are 6 and 2 Mbit, and UAV 1 fails. Under the other run they are half of that."""
    folder = tmp_path_factory.mktemp("replay")
    heavy = write_swarm(folder / "a", "heavy", energy=range(20), scenario=HOSTILE)
    write_swarm(folder / "b", HOSTILE, energy=range(100, 120), scenario=HOSTILE)
    uavs, pieces = (pd.read_parquet(heavy / table) for table in ("uavs", "pieces"))
    write_table(heavy / "uavs", uavs.assign(load_bits=2 * uavs["load_bits"]))
    pieces.loc[(pieces["slot"] == 12) & (pieces["target"] == 1), ["lost_s", "outcome"]] = 120.25, "uav_failed"
    write_table(heavy / "pieces", pieces)
    write_table(
        heavy / "events", pd.DataFrame({"time_s": [120.25], "kind": "uav_fails", "node": 1, "peer": -1})
    )
    return analysis.replay(analysis.load(folder), folder / "replay.html")


def on_map(page, x):
    """The pixel at mid-height of the first map, `x` from its left side or, if negative, from its right."""
    box = page.locator("canvas").first.bounding_box()
    return box["x"] + x % box["width"], box["y"] + box["height"] / 2


def pixels_of(page, colour):
    """For each map, how many of its pixels have this colour."""
    count = """(canvases, colour) => canvases.map((canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return data.filter((_, at) => at % 4 === 0 && colour.every((value, part) => data[at + part] === value)).length;
    })"""
    return page.locator("canvas").evaluate_all(count, [*bytes.fromhex(colour), 255])


def test_the_controls_the_map_and_the_address_agree_even_after_back(replay, open_page):
    page = open_page(replay, "#run=nobody&slot=7")
    readout = page.locator(".readout")
    page.keyboard.press("Shift+ArrowRight")
    page.keyboard.press("ArrowLeft")
    expect(readout).to_contain_text("Slot 16, at 160 s")
    page.fill("#slot", "5")
    page.keyboard.press("Enter")
    page.select_option("#run", label=HOSTILE)
    page.wait_for_url(lambda url: "heavy" not in url and url.endswith("slot=5"))
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#run option:checked")).to_have_text(HOSTILE)
    expect(page.locator("h2")).to_have_text(f"{HOSTILE}, seed 1")
    expect(readout).to_contain_text("Energy spent: 210 J")
    page.keyboard.press("Space")
    expect(page.locator("#slot")).not_to_have_value("5")


def test_runs_side_by_side_share_their_scale_and_show_events_and_numbers(replay, open_page):
    page = open_page(replay, "#run=heavy")
    page.select_option("#beside", label=HOSTILE)
    heavy, light = pixels_of(page, "ee8866")  # the gauges of load
    assert heavy / light == pytest.approx(2, rel=0.1)
    page.click(".timeline .event")
    expect(page.locator(".trouble")).to_have_text(
        ["Slot 12: 1 Mbit lost (UAV failed). 120.25 s: UAV 1 fails; 1 Mbit lost at once", ""]
    )
    page.mouse.click(*on_map(page, -MARGIN_PX))
    page.mouse.move(0, 0)
    expect(page.locator(".card")).to_contain_text(["UAV 1x, y, z100, 0, 50 mLoad2 Mbit", "Load1 Mbit"])


def test_a_narrow_page_zooms_and_pans_and_nothing_is_cut_off(replay, open_page):
    page = open_page(replay, width=390)
    title = page.locator(".card:visible th")
    page.mouse.move(*on_map(page, MARGIN_PX))
    expect(title).to_have_text("UAV 0")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.mouse.wheel(0, -150)
    expect(page.locator("canvas")).to_have_class("zoomed")
    page.mouse.move(*on_map(page, -MARGIN_PX))
    expect(title).to_have_count(0)  # UAV 1 has left the map
    page.mouse.move(*on_map(page, MARGIN_PX))
    expect(title).to_have_text("UAV 0")  # what was under the wheel has stayed
    page.mouse.down()
    page.mouse.move(*on_map(page, 200))
    page.mouse.up()
    page.mouse.move(*on_map(page, MARGIN_PX))
    expect(title).to_have_count(0)
    page.mouse.move(*on_map(page, 200))
    expect(title).to_have_text("UAV 0")


def test_a_users_relayed_task_loads_its_station(tmp_path, open_page):
    """User 0, at the left, uploads half of 6 Mbit to UAV 1, which relays it to station 0, at the right."""
    folder = write_swarm(tmp_path / "run")
    nodes = {"kind": ["uav", "uav", "station", "user"], "node": [0, 1, 0, 0], "x_m": [0, 100, 300, -200]}
    write_table(folder / "positions", pd.DataFrame(nodes).assign(slot=0, y_m=0, z_m=0))
    task = {"slot": [0], "user": 0, "access": 1, "server": 2, "bits": 6e6, "offloaded": 0.5}
    write_table(folder / "tasks", pd.DataFrame(task).assign(latency_s=1.25, late=True, outcome="done"))
    page = open_page(analysis.replay(analysis.load(folder), tmp_path / "replay.html"))
    page.mouse.move(*on_map(page, MARGIN_PX))
    expect(page.locator(".card")).to_contain_text("Runs onStation 0, through UAV 1Latency1.25 sOutcomelate")
    page.mouse.move(*on_map(page, -MARGIN_PX))
    expect(page.locator(".card")).to_contain_text("Load3 MbitUsers' tasks1Sent0 bitReceived3 Mbit")
    assert pixels_of(page, "cc3311")[0] > 0  # the user is red
    page.keyboard.press("ArrowRight")
    assert pixels_of(page, "cc3311") == [0]
