// Draws one frame of a run on a canvas.

const TRAIL_FRAMES = 40;
const BEND = 0.08; // keeps opposite flows apart

// The pixel of each node, by kind. While playing, `slot` has a fraction, which moves nodes towards their next places.
function nodePixels(run, slot, { pixel }) {
  const index = frameIndex(run, slot), now = run.frames[index].places, next = run.frames[index + 1]?.places ?? now;
  const part = run.step === 1 ? slot % 1 : 0;
  const between = (a, b) => pixel([a[0] + part * (b[0] - a[0]), a[1] + part * (b[1] - a[1])]);
  const pixels = (kind) => (now[kind] ?? []).map((place, node) => between(place, next[kind][node]));
  return { uav: pixels("uav"), station: pixels("station"), device: pixels("device"), user: pixels("user") };
}

function drawMap(canvas, run, { slot, scales, trails, node }) {
  const shown = projection(canvas, scales.box), pen = canvas.getContext("2d");
  canvas.width = shown.width * devicePixelRatio;
  canvas.height = shown.height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);

  const index = frameIndex(run, slot), frame = run.frames[index], at = nodePixels(run, slot, shown);
  const servers = [...at.uav, ...at.station];
  const room = (count) => view.zoom * Math.min(shown.width, shown.height) / Math.sqrt(count); // pixels for each node
  const radius = clamp(room(servers.length) / 9, 3, 13);
  const side = clamp(room(at.device.length + at.user.length) / 9, 2, 7);

  const chosen = node && at[node.kind][node.number];
  if (chosen) fill(pen, COLOURS.chosen, () => disc(pen, chosen, 6 + (isServer(node.kind) ? radius : side / 2)));
  stroke(pen, COLOURS.link, 1, () => frame.links.forEach(([a, b]) => line(pen, [servers[a], servers[b]])));
  if (trails) {
    const past = run.frames.slice(Math.max(0, index - TRAIL_FRAMES), index + 1);
    const trail = (kind) => at[kind].forEach((now, n) => line(pen, [...past.map((old) => shown.pixel(old.places[kind][n])), now]));
    stroke(pen, `${COLOURS.local}30`, 1, () => trail("user"));
    stroke(pen, `${run.colour}88`, 3, () => trail("uav"));
  }
  const ground = [...deviceMarks(frame, at), ...userMarks(frame, at)];
  stroke(pen, `${COLOURS.upload}99`, 1, () => ground.forEach(({ pixel, to }) => to.forEach((n) => line(pen, [pixel, servers[n]]))));
  for (const flow of flows(frame)) {
    drawArrow(pen, servers[flow.source], servers[flow.target], radius, radius / 2 * flow.bits / scales.flow, run.colour);
  }
  drawServers(pen, frame, servers, radius, scales);
  for (const { pixel: [x, y], colour } of ground) fill(pen, colour, () => pen.rect(x - side / 2, y - side / 2, side, side));
  if (radius >= 8) drawNumbers(pen, at, radius);
  drawRuler(pen, shown);
}

// A mark on the ground has a pixel, a colour, and the servers that it uploads to.
function deviceMarks({ devices: { uav = [], offloaded } }, at) {
  return at.device.map((pixel, device) => {
    if (!(uav[device] >= 0)) return { pixel, colour: COLOURS.idle, to: [] };
    return offloaded[device] > 0 ? { pixel, colour: COLOURS.upload, to: [uav[device]] } : { pixel, colour: COLOURS.local, to: [] };
  });
}

function userMarks(frame, at) {
  const tasks = at.user.map(() => []);
  for (const task of rows(frame.tasks)) tasks[task.user].push(task);
  return at.user.map((pixel, user) => {
    const own = tasks[user], to = own.filter(isUploaded).map((task) => task.access);
    const state = own.some((task) => task.late) ? "late" : to.length ? "upload" : own.length ? "local" : "idle";
    return { pixel, colour: COLOURS[state], to };
  });
}

// An arc with a head at its middle, where no disc or gauge hides it.
function drawArrow(pen, [x0, y0], [x1, y1], radius, width, colour) {
  const right = x1 - x0, down = y1 - y0, length = Math.hypot(right, down);
  if (width < 0.05 || length < 2 * radius) return;
  const offMiddle = (ahead, aside) => [
    (x0 + x1) / 2 + (ahead * right - aside * down) / length,
    (y0 + y1) / 2 + (ahead * down + aside * right) / length,
  ];
  const bulge = BEND * length, head = 1 + radius / 5 + 0.8 * width;
  stroke(pen, `${colour}cc`, Math.max(width, 0.4), () => {
    pen.moveTo(x0, y0);
    pen.quadraticCurveTo(...offMiddle(0, 2 * bulge), x1, y1);
  });
  fill(pen, colour, () => line(pen, [offMiddle(head, bulge), offMiddle(-head, bulge + 0.8 * head), offMiddle(-head, bulge - 0.8 * head)]));
}

// A disc for a UAV and a triangle for a station, each with its gauges.
function drawServers(pen, frame, servers, radius, scales) {
  const levels = { load: loads(frame), queue: frame.uavs.backlog_bits, battery: frame.uavs.battery_j };
  const gauges = Object.keys(levels).filter((gauge) => scales[gauge] > 0);
  servers.forEach(([x, y], server) => {
    const outline = server < frame.places.uav.length
      ? () => disc(pen, [x, y], radius)
      : () => { line(pen, [[x, y - radius], [x + radius, y + radius], [x - radius, y + radius]]); pen.closePath(); };
    fill(pen, frame.uavs.alive?.[server] === 0 ? COLOURS.ink : "#ffffff", outline);
    stroke(pen, COLOURS.ink, radius / 7 + 0.3, outline);
    gauges.filter((gauge) => Number.isFinite(levels[gauge]?.[server])).forEach((gauge, place) => {
      const left = x + radius + 3 + place * (radius / 2 + 1), tall = 2.4 * radius;
      const bar = (share) => () => pen.rect(left, y + tall / 2, radius / 2, -tall * share);
      fill(pen, "#e8e8e8cc", bar(1));
      fill(pen, COLOURS[gauge], bar(levels[gauge][server] / scales[gauge]));
    });
  });
}

// Above each disc, since devices and users may stand right under it.
function drawNumbers(pen, at, radius) {
  for (const pixels of [at.uav, at.station]) {
    pixels.forEach(([x, y], number) => write(pen, number, x, y - radius - 9, "center"));
  }
}

function drawRuler(pen, { perMetre, height }) {
  const metres = 10 ** Math.floor(Math.log10(200 / perMetre)), right = 12 + metres * perMetre;
  stroke(pen, COLOURS.ink, 2, () => line(pen, [[12, height - 12], [right, height - 12]]));
  write(pen, `${rounded(metres)} m`, right + 6, height - 12, "left");
}
