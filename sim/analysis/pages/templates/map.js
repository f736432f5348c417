// Draws one frame of a film on the canvas.

const COLOURS = {
  link: "#cccccc", flow: "#0072b2", load: "#e69f00", queue: "#d55e00", battery: "#009e73",
  upload: "#44bb99", local: "#666666", outside: "#cc79a7", ink: "#222222",
};
const MARGIN = 56;

const largest = (frames, column) =>
  frames.reduce((most, frame) => (frame[column] ?? []).reduce((a, b) => Math.max(a, b ?? 0), most), 0);

// Fills in the frames that repeat the one before, and finds the scales that hold for the whole film.
function prepare(film) {
  if (film.scales) return film;
  const box = { left: Infinity, right: -Infinity, bottom: Infinity, top: -Infinity };
  for (const places of film.places) {
    for (const [x, y] of places ? [...places.uav, ...places.device] : []) {
      box.left = Math.min(box.left, x); box.right = Math.max(box.right, x);
      box.bottom = Math.min(box.bottom, y); box.top = Math.max(box.top, y);
    }
  }
  for (const list of [film.places, film.links]) list.forEach((item, i) => { list[i] = item ?? list[i - 1]; });
  const sent = film.pieces.map(({ bits = [], source, target }) => ({ bits: bits.filter((_, i) => source[i] !== target[i]) }));
  film.scales = {
    box, flow: largest(sent, "bits"), load: largest(film.uavs, "load_bits"), queue: largest(film.uavs, "backlog_bits"),
    battery: largest(film.uavs, "battery_j"),
  };
  return film;
}

function stroke(pen, colour, width, path) {
  pen.beginPath();
  path();
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke();
}

// `time` counts frames; its fraction moves the nodes towards their next places.
function drawMap(canvas, film, time, clock) {
  const index = Math.floor(time), { box } = film.scales;
  const width = canvas.clientWidth, height = canvas.clientHeight, pen = canvas.getContext("2d");
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);

  const perMetre = Math.min((width - 2 * MARGIN) / (box.right - box.left || 1), (height - 2 * MARGIN) / (box.top - box.bottom || 1));
  const now = film.places[index], next = film.step === 1 ? film.places[index + 1] ?? now : now, part = time - index;
  const onCanvas = (kind) => now[kind].map(([x, y], node) => [
    width / 2 + perMetre * (x + part * (next[kind][node][0] - x) - (box.left + box.right) / 2),
    height / 2 - perMetre * (y + part * (next[kind][node][1] - y) - (box.bottom + box.top) / 2),
  ]);
  const uavs = onCanvas("uav"), radius = Math.max(4, Math.min(14, Math.min(width, height) / Math.sqrt(uavs.length) / 8));

  stroke(pen, COLOURS.link, 1, () => film.links[index].forEach(([a, b]) => { pen.moveTo(...uavs[a]); pen.lineTo(...uavs[b]); }));
  drawFlows(pen, film.pieces[index], uavs, radius / 2 / film.scales.flow, clock);
  drawUavs(pen, film, index, uavs, radius);
  drawDevices(pen, film.devices[index], onCanvas("device"), uavs);
  if (radius >= 8) drawNumbers(pen, uavs, radius);
  drawRuler(pen, perMetre, height);
}

function drawFlows(pen, { source = [], target, bits }, uavs, widthPerBit, clock) {
  pen.save();
  pen.setLineDash([9, 4]);
  pen.lineDashOffset = -clock / 40;
  pen.globalAlpha = 0.8;
  source.forEach((from, i) => {
    if (from === target[i] || bits[i] * widthPerBit < 0.05) return;
    const [x0, y0] = uavs[from], [x1, y1] = uavs[target[i]];
    stroke(pen, COLOURS.flow, bits[i] * widthPerBit, () => {
      pen.moveTo(x0, y0);
      pen.quadraticCurveTo((x0 + x1) / 2 - 0.2 * (y1 - y0), (y0 + y1) / 2 + 0.2 * (x1 - x0), x1, y1);
    });
  });
  pen.restore();
}

function drawUavs(pen, film, index, uavs, radius) {
  const state = film.uavs[index], { load, queue, battery } = film.scales;
  const gauges = [["load_bits", load, COLOURS.load], ["backlog_bits", queue, COLOURS.queue], ["battery_j", battery, COLOURS.battery]]
    .filter(([, full]) => full > 0);
  uavs.forEach(([x, y], uav) => {
    pen.fillStyle = state.alive?.[uav] === 0 ? COLOURS.ink : "#ffffff";
    stroke(pen, COLOURS.ink, 2, () => pen.arc(x, y, radius, 0, 2 * Math.PI));
    pen.fill();
    gauges.forEach(([column, full, colour], place) => {
      const left = x + radius + 3 + place * (radius / 2 + 1), tall = 2.4 * radius, level = (state[column]?.[uav] ?? 0) / full;
      pen.fillStyle = "#e8e8e8";
      pen.fillRect(left, y - tall / 2, radius / 2, tall);
      pen.fillStyle = colour;
      pen.fillRect(left, y + tall / 2, radius / 2, -tall * level);
    });
  });
}

function drawDevices(pen, { uav = [], offloaded }, devices, uavs) {
  const side = devices.length > 200 ? 3 : 7;
  devices.forEach(([x, y], device) => {
    const uploads = uav[device] >= 0 && offloaded[device] > 0;
    if (uploads) stroke(pen, `${COLOURS.upload}88`, 1, () => { pen.moveTo(x, y); pen.lineTo(...uavs[uav[device]]); });
    pen.fillStyle = uploads ? COLOURS.upload : uav[device] < 0 ? COLOURS.outside : COLOURS.local;
    pen.fillRect(x - side / 2, y - side / 2, side, side);
  });
}

// Beside each disc, since devices may stand right under it.
function drawNumbers(pen, uavs, radius) {
  Object.assign(pen, { font: `${radius}px system-ui, sans-serif`, textAlign: "center", textBaseline: "middle" });
  Object.assign(pen, { fillStyle: COLOURS.ink, strokeStyle: "#ffffff", lineWidth: 4 });
  uavs.forEach(([x, y], uav) => {
    pen.strokeText(uav, x, y - 1.7 * radius);
    pen.fillText(uav, x, y - 1.7 * radius);
  });
}

function drawRuler(pen, perMetre, height) {
  const metres = 10 ** Math.floor(Math.log10(200 / perMetre));
  stroke(pen, COLOURS.ink, 2, () => { pen.moveTo(12, height - 12); pen.lineTo(12 + metres * perMetre, height - 12); });
  Object.assign(pen, { font: "12px system-ui, sans-serif", textAlign: "left", textBaseline: "middle", fillStyle: COLOURS.ink });
  pen.fillText(`${figures(metres)} m`, 18 + metres * perMetre, height - 12);
}

const figures = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
