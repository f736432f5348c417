// The controls, the clock, and the text under the map.

const byId = (id) => document.getElementById(id);
const films = JSON.parse(byId("films").textContent);
let film, time = 0, playing = false, lastClock = 0, request;

function chooseFilm() {
  film = prepare(films[byId("film").selectedIndex]);
  byId("frame").max = film.places.length - 1;
  time = Math.min(time, film.places.length - 1);
  const { flow, load, queue, battery } = film.scales, devices = film.places[0].device.length;
  const key = [
    [film.links.some((links) => links.length), COLOURS.link, "in range"],
    [flow, COLOURS.flow, `flow, up to ${figures(flow / 1e6)} Mbit`],
    [load, COLOURS.load, `load, up to ${figures(load / 1e6)} Mbit`],
    [queue, COLOURS.queue, `queue at the slot's start, up to ${figures(queue / 1e6)} Mbit`],
    [battery, COLOURS.battery, `battery, up to ${figures(battery / 1e3)} kJ`],
    [film.uavs.some((state) => state.alive?.includes(0)), COLOURS.ink, "UAV down"],
    [devices, COLOURS.upload, "uploading device"],
    [devices, COLOURS.local, "local device"],
    [film.devices.some((state) => state.uav?.includes(-1)), COLOURS.outside, "device in no cell"],
  ];
  byId("key").replaceChildren(...key.filter(([applies]) => applies).flatMap(([, colour, text]) => {
    const entry = document.createElement("span"), swatch = document.createElement("i");
    swatch.style.background = colour;
    entry.append(swatch, text);
    return [entry, " "];
  }));
  byId("sampling").textContent =
    film.step > 1 ? `One slot in ${film.step.toLocaleString("en")} is shown. For every slot, narrow the replay with --start and --stop.` : "";
  show();
}

function show() {
  const index = Math.floor(time), slot = film.start + index * film.step;
  const value = (column) => film.slots[index][column]?.[0] ?? null;
  const say = (column, text) => (value(column) === null ? [] : [text(value(column))]);
  byId("frame").value = index;
  byId("readout").textContent = [
    `Slot ${slot.toLocaleString("en")}, at ${(slot * film.slot_s).toLocaleString("en")} s`,
    ...say("energy_total_j", (joules) => `energy spent ${figures(joules)} J`),
    ...say("latency_s", (seconds) => `latency ${figures(seconds)} s (limit ${film.limit_s} s)`),
    ...say("lost_bits", (bits) => `lost ${figures(bits / 1e6)} Mbit`),
    ...say("rate_bps", (rate) => `computation rate ${figures(rate / 1e6)} Mbit/s`),
    ...(value("violated") ? ["VIOLATION"] : []),
  ].join(" · ");
  drawMap(byId("map"), film, time, lastClock);
}

function tick(clock) {
  // A hidden tab gets no ticks, and should not leap ahead when it returns.
  time = (time + Math.min(clock - lastClock, 100) / 1000 * byId("speed").value) % film.places.length;
  lastClock = clock;
  show();
  request = requestAnimationFrame(tick);
}

function play(on) {
  playing = on;
  byId("play").textContent = on ? "Pause" : "Play";
  cancelAnimationFrame(request);
  if (on) request = requestAnimationFrame(tick);
}

byId("film").onchange = chooseFilm;
byId("play").onclick = () => play(!playing);
byId("frame").oninput = (event) => { play(false); time = Number(event.target.value); show(); };
onresize = show;
chooseFilm();
play(!matchMedia("(prefers-reduced-motion: reduce)").matches);
