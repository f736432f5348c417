// The runs that replay.py wrote into the page, and the scales on which they are drawn.

const RUNS = JSON.parse(byId("runs").textContent);

// A frame leaves out the places and links that are as in the frame before.
for (const { frames } of RUNS) {
  frames.forEach((frame, index) => {
    frame.links ??= frames[index - 1].links;
    for (const kind in frame.places) frame.places[kind] ??= frames[index - 1].places[kind];
  });
}

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const frameIndex = (run, slot) => clamp(Math.floor((slot - run.start) / run.step), 0, run.frames.length - 1);
const slotOf = (run, index) => run.start + index * run.step;

// A frame holds each table as columns. This gives its rows.
function rows(table) {
  const names = Object.keys(table);
  return (table[names[0]] ?? []).map((_, row) => Object.fromEntries(names.map((name) => [name, table[name][row]])));
}

// Links and tasks number their nodes UAVs first, then stations.
function serverNode(frame, number) {
  const uavs = frame.places.uav.length;
  return number < uavs ? { kind: "uav", number } : { kind: "station", number: number - uavs };
}

const isServer = (kind) => kind === "uav" || kind === "station";
const isUploaded = (task) => task.access >= 0 && task.offloaded > 0;

// The bits that go from one server to another: the swarm's pieces, and users' tasks that are relayed.
function flows(frame) {
  const relayed = rows(frame.tasks).filter(isUploaded)
    .map((task) => ({ source: task.access, target: task.server, bits: task.bits * task.offloaded }));
  const byPair = new Map();
  for (const { source, target, bits } of [...rows(frame.pieces), ...relayed]) {
    const pair = `${source} ${target}`;
    if (source !== target) byPair.set(pair, { source, target, bits: bits + (byPair.get(pair)?.bits ?? 0) });
  }
  return [...byPair.values()];
}

// For each server, the bits that it is given to compute: the swarm's, and users'.
function loads(frame) {
  const servers = [...frame.places.uav, ...(frame.places.station ?? [])];
  const load = servers.map((_, server) => frame.uavs.load_bits?.[server] ?? 0);
  for (const task of rows(frame.tasks).filter(isUploaded)) load[task.server] += task.bits * task.offloaded;
  return load;
}

// All runs of the scenarios on show share their scales, so a larger load never draws smaller.
function scalesOf(shown) {
  const frames = RUNS.filter((run) => shown.some(({ scenario }) => scenario === run.scenario)).flatMap((run) => run.frames);
  const most = (values, least = 0) => values.reduce((a, b) => Math.max(a, b ?? a), least);
  const largest = (valuesOf) => most(frames.map((frame) => most(valuesOf(frame) ?? [])));
  const points = [...new Set(frames.flatMap((frame) => Object.values(frame.places)))].flat();
  const reach = (axis, sign) => sign * most(points.map((point) => sign * point[axis]), -Infinity);
  return {
    box: { left: reach(0, -1), right: reach(0, 1), bottom: reach(1, -1), top: reach(1, 1) },
    flow: largest((frame) => flows(frame).map((flow) => flow.bits)),
    load: largest(loads),
    queue: largest((frame) => frame.uavs.backlog_bits),
    battery: largest((frame) => frame.uavs.battery_j),
  };
}
