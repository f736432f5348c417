// One run on the page: its name, time line, map and numbers. `player` has the state that the panes share.

function makePane(run, player) {
  const section = byId("pane").content.firstElementChild.cloneNode(true), part = (name) => section.querySelector(name);
  const canvas = part("canvas"), card = part(".card"), projected = () => projection(canvas, player.scales.box);
  const pixels = () => nodePixels(run, player.slot, projected());

  part("h2 i").style.background = run.colour;
  part("h2 span").textContent = `${run.name}, seed ${run.seed}`;
  part(".key").append(...keyOf(run, player.scales));
  if (run.step > 1) {
    part(".sampling").textContent = `One slot in ${exact(run.step)} is drawn, with the losses and violations of all. ` +
      "To see every slot, narrow the replay with --start and --stop.";
  }
  const moveCursor = drawTimeline(part(".timeline"), run, player, player.goTo);
  listEvents(part(".events"), run, player.goTo);
  watchPointer(canvas, projected, {
    onChange: player.show,
    onPoint: (pixel) => { player.pointed = pixel && nodeAt(pixels(), pixel); player.show(); },
    onClick: (pixel) => { player.kept = nodeAt(pixels(), pixel); player.show(); },
  });

  function show() {
    const { slot, scales } = player, index = frameIndex(run, slot), node = player.pointed ?? player.kept;
    drawMap(canvas, run, { slot, scales, node, trails: byId("trails").checked });
    canvas.classList.toggle("zoomed", view.zoom > 1);
    moveCursor(slot);
    part(".readout").replaceChildren(...readings(run, slot).map((text) => element("span", {}, text)));
    const events = run.events.filter((event) => frameIndex(run, event.slot) === index).map(timedText);
    part(".trouble").textContent = [troubleText(run, index), ...events.slice(0, 3)].filter(Boolean).join(". ");

    const pixel = node && pixels()[node.kind][node.number];
    card.hidden = !pixel;
    if (pixel) {
      card.replaceChildren(...cardRows(run.frames[index], node));
      card.classList.toggle("right", pixel[0] < canvas.clientWidth / 2);
    }
  }

  return { section, show, projected };
}

// The slot that is drawn, and its value of each metric that the table `slots` has.
function readings(run, slot) {
  const index = frameIndex(run, slot), drawn = slotOf(run, index);
  const texts = [`Slot ${exact(drawn)}, at ${exact(drawn * run.slot_s)} s${slot >= run.stop ? " (this run has ended)" : ""}`];
  for (const [name, { title, unit, scale }] of Object.entries(run.metrics)) {
    const value = run.frames[index].slots[name][0] ?? null;
    const limit = name === "latency_s" && run.latency_limit_s ? ` (limit ${exact(run.latency_limit_s)} s)` : "";
    texts.push(`${title}: ${value === null ? "none" : `${rounded(value * scale)} ${unit}`}${limit}`);
  }
  return texts;
}
