// The card with one node's numbers. A node is { kind, number }.

const REACH_PX = 16;
const MOST_TASKS = 2;
const KINDS = { uav: "UAV", station: "Station", device: "Device", user: "User" };
const nameOf = ({ kind, number }) => `${KINDS[kind]} ${number}`;

// For each column of a table, its title and how its value is written.
const UAV_LINES = {
  alive: ["State", (alive) => (alive ? "up" : "down")], speed: ["Speed", (speed) => `${rounded(speed)} m/s`],
  task_bits: ["Own task", bits], backlog_bits: ["Queue", bits], battery_j: ["Battery", joules],
  compute_j: ["Computing", joules], link_j: ["Sending", joules], flight_j: ["Flight", joules],
  served_j: ["Serving users", joules], wpt_j: ["WPT", joules], wpt_share: ["WPT phase", percent],
};
const DEVICE_LINES = {
  uav: ["Cell", (uav) => (uav < 0 ? "none" : `UAV ${uav}`)],
  bits: ["Work", bits], offloaded: ["Offloaded", percent], airtime_share: ["Airtime", percent],
  harvested_j: ["Harvested", joules], gain: ["Gain", (gain) => (gain ? `${rounded(10 * Math.log10(gain))} dB` : "0")],
};
const TASK_LINES = {
  bits: ["Task", bits], offloaded: ["Offloaded", percent], route: ["Runs on", String], latency_s: ["Latency", seconds],
  deadline_s: ["Deadline", seconds], cost_s: ["Cost", seconds], outcome: ["Outcome", words],
};

// The nearest node within reach. A server's middle is its own, even with devices right under it.
function nodeAt(pixels, [x, y]) {
  let nearest = null, least = REACH_PX;
  for (const kind in KINDS) {
    pixels[kind].forEach(([nodeX, nodeY], number) => {
      const distance = Math.hypot(nodeX - x, nodeY - y) + (isServer(kind) ? 0 : 3);
      if (distance < least) [nearest, least] = [{ kind, number }, distance];
    });
  }
  return nearest;
}

function cardRows(frame, node) {
  const place = frame.places[node.kind][node.number].map(exact).join(", ");
  const numbers = { uav: serverLines, station: serverLines, device: deviceLines, user: userLines }[node.kind](frame, node);
  const row = (tag) => (cells) => element("tr", {}, ...cells.map((text) => element(tag, {}, text)));
  return [row("th")([nameOf(node)]), ...[["x, y, z", `${place} m`], ...numbers].map(row("td"))];
}

function lines(formats, row = {}) {
  return Object.entries(formats).filter(([column]) => (row[column] ?? null) !== null)
    .map(([column, [title, format]]) => [title, format(row[column])]);
}

const deviceLines = (frame, { number }) => lines(DEVICE_LINES, rows(frame.devices)[number]);

function serverLines(frame, { kind, number }) {
  const server = kind === "uav" ? number : frame.places.uav.length + number;
  const through = (end) => sum(flows(frame).filter((flow) => flow[end] === server).map((flow) => flow.bits));
  const tasks = rows(frame.tasks).filter((task) => isUploaded(task) && task.server === server);
  const own = rows(frame.uavs)[server] ?? {};
  if ("vx_m_per_s" in own) own.speed = Math.hypot(own.vx_m_per_s, own.vy_m_per_s, own.vz_m_per_s);
  return [
    ...(frame.uavs.load_bits || frame.places.user ? [["Load", bits(loads(frame)[server])]] : []),
    ...(frame.places.user ? [["Users' tasks", exact(tasks.length)]] : []),
    ...(frame.links.length ? [["Sent", bits(through("source"))], ["Received", bits(through("target"))]] : []),
    ...lines(UAV_LINES, own),
  ];
}

function userLines(frame, { number }) {
  const tasks = rows(frame.tasks).filter((task) => task.user === number), name = (server) => nameOf(serverNode(frame, server));
  const route = (task) => {
    if (!isUploaded(task)) return "the user's CPU";
    return task.access === task.server ? name(task.server) : `${name(task.server)}, through ${name(task.access)}`;
  };
  const outcome = (task) => (task.late && task.outcome === "done" ? "late" : task.outcome);
  return [
    ["New tasks", tasks.length > MOST_TASKS ? `${tasks.length}; the first ${MOST_TASKS} follow` : exact(tasks.length)],
    ...tasks.slice(0, MOST_TASKS).flatMap((task) => lines(TASK_LINES, { ...task, route: route(task), outcome: outcome(task) })),
  ];
}
