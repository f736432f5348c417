// The map's colours, and the key that explains them. Flows and trails have their controller's colour.

const COLOURS = {
  ink: "#222222", link: "#d4d4d4", load: "#ee8866", queue: "#aa4499", battery: "#99bb33",
  upload: "#44bb99", local: "#666666", idle: "#cccccc", late: "#cc3311", chosen: "#ffd633",
};

function keyOf(run, scales) {
  const { device, user, station } = run.frames[0].places, ever = (test) => run.frames.some(test);
  const entries = [
    [true, null, "○ UAV"],
    [ever((frame) => frame.uavs.alive?.includes(0)), null, "● UAV that is down"],
    [station, null, "△ station"],
    [ever((frame) => frame.links.length), COLOURS.link, "in range"],
    [scales.flow, run.colour, `flow, up to ${bits(scales.flow)}`],
    [scales.load, COLOURS.load, `load, up to ${bits(scales.load)}`],
    [scales.queue, COLOURS.queue, `queue, up to ${bits(scales.queue)}`],
    [scales.battery, COLOURS.battery, `battery, up to ${joules(scales.battery)}`],
    [device || user, COLOURS.upload, "uploads"],
    [device || user, COLOURS.local, "computes locally"],
    [ever((frame) => frame.devices.uav?.includes(-1)), COLOURS.idle, "device in no cell"],
    [user, COLOURS.idle, "no new task"],
    [user, COLOURS.late, "late or lost task"],
  ];
  return entries.filter(([applies]) => applies)
    .map(([, colour, text]) => element("span", {}, colour ? swatch(colour) : "", text));
}

const swatch = (colour) => element("i", { style: `background: ${colour}` });
