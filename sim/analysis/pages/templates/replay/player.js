// The state that the panes share, the clock, and the controls.

const player = {
  shown: [], // one run, or two side by side
  slot: 0, // has a fraction while playing
  start: 0, stop: 1, step: 1, scales: null, // of the runs on show
  pointed: null, kept: null, // the nodes under the pointer, and last clicked
  show, goTo,
};
let panes = [], playing = false, request;

function choose(shown, slot) {
  const values = (key) => shown.map((run) => run[key]);
  const start = shown[0].start, stop = Math.max(...values("stop")), step = Math.min(...values("step"));
  if (values("scenario").some((scenario) => scenario !== player.shown[0]?.scenario)) resetView();
  Object.assign(player, { shown, start, stop, step, scales: scalesOf(shown), slot: clamp(slot, start, stop - 1) });
  byId("run").value = RUNS.indexOf(shown[0]);
  byId("beside").value = shown[1] ? RUNS.indexOf(shown[1]) : "";
  for (const id of ["slot", "slider"]) Object.assign(byId(id), { min: start, max: stop - 1 });
  panes = shown.map((run) => makePane(run, player));
  byId("panes").replaceChildren(...panes.map((pane) => pane.section));
  showSlot();
}

function show() {
  for (const pane of panes) pane.show();
}

function showSlot() {
  byId("slot").value = byId("slider").value = Math.floor(player.slot);
  writeAddress(player);
  show();
}

function goTo(slot) {
  play(false);
  player.slot = clamp(Math.floor(slot), player.start, player.stop - 1);
  showSlot();
}

function play(on) {
  playing = on;
  byId("play").textContent = on ? "Pause" : "Play";
  cancelAnimationFrame(request);
  let before;
  const tick = (clock) => {
    // A hidden tab gets no ticks, and should not leap ahead when it returns.
    const frames = Math.min(clock - (before ?? clock), 100) / 1000 * byId("speed").value;
    player.slot = player.start + (player.slot - player.start + frames * player.step) % (player.stop - player.start);
    before = clock;
    showSlot();
    request = requestAnimationFrame(tick);
  };
  if (on) request = requestAnimationFrame(tick);
}

const playOrPause = () => (playing ? goTo(player.slot) : play(true));
const stepBy = (frames) => goTo(player.slot + frames * player.step);
const zoomBy = (factor) => { zoom(panes[0].projected(), factor); show(); };

// A link to a slot opens paused at that slot.
function followAddress() {
  const { shown, slot } = readAddress();
  choose(shown, slot ?? 0);
  play(slot === null && !matchMedia("(prefers-reduced-motion: reduce)").matches);
}

const KEYS = {
  ArrowLeft: ({ shiftKey }) => stepBy(shiftKey ? -10 : -1),
  ArrowRight: ({ shiftKey }) => stepBy(shiftKey ? 10 : 1),
  Home: () => goTo(player.start),
  End: () => goTo(player.stop),
  " ": playOrPause,
  "+": () => zoomBy(2),
  "-": () => zoomBy(1 / 2),
  0: () => zoomBy(0),
  Escape: () => { player.kept = null; show(); },
};

onkeydown = (event) => {
  // Fields keep their own keys, and buttons keep the space bar.
  const taken = event.target.matches(event.key === " " ? "select, button, summary, #trails" : "select, #slot");
  if (taken || event.ctrlKey || event.metaKey || event.altKey || !(event.key in KEYS)) return;
  event.preventDefault();
  KEYS[event.key](event);
};
byId("run").onchange = byId("beside").onchange = () => {
  choose([RUNS[byId("run").value], RUNS[byId("beside").value]].filter(Boolean), player.slot);
};
byId("play").onclick = playOrPause;
byId("slot").onfocus = () => goTo(player.slot);
byId("slot").onchange = byId("slider").oninput = ({ target }) => goTo(target.value === "" ? player.slot : target.valueAsNumber);
byId("trails").onchange = onresize = show;
byId("zoom-in").onclick = KEYS["+"];
byId("zoom-out").onclick = KEYS["-"];
byId("fit").onclick = KEYS[0];
onhashchange = followAddress;
followAddress();
