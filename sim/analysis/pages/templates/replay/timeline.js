// A run's time line, with its warm-up, violations, losses and events; and the same in words.

function eventText({ text, at_once, later }) {
  const losses = [at_once && `${bits(at_once)} lost at once`, later && `${bits(later)} lost during the outage`];
  return [text, ...losses.filter(Boolean)].join("; ");
}

const timedText = (event) => `${exact(event.time_s)} s: ${eventText(event)}`;

// A frame's violations and losses include those of the slots that are skipped after it.
function troubleText(run, index) {
  const { violations, late, lost } = run.frames[index], first = slotOf(run, index), last = Math.min(first + run.step, run.stop) - 1;
  const troubles = Object.entries(lost).map(([cause, size]) => `${bits(size)} lost (${words(cause)})`);
  if (late) troubles.unshift(counted(late, "late task"));
  if (violations) troubles.unshift(counted(violations, "violation"));
  if (!troubles.length) return "";
  return `${last > first ? `Slots ${exact(first)} to ${exact(last)}` : `Slot ${exact(first)}`}: ${troubles.join(", ")}`;
}

// Fills `strip` for the slots from `start` to before `stop`. Returns a function that moves its cursor.
function drawTimeline(strip, run, { start, stop }, goTo) {
  const along = (slots) => `${100 * slots / (stop - start)}%`;
  const mark = (tag, className, title, from, to = from) => {
    const made = element(tag, { className, title });
    made.style.left = along(from - start);
    if (to > from) made.style.width = along(Math.min(to, run.stop) - from);
    return strip.appendChild(made);
  };
  strip.onclick = ({ clientX }) => {
    const { left, width } = strip.getBoundingClientRect();
    goTo(start + (stop - start) * (clientX - left) / width);
  };
  const leadTo = (made, slot) => { made.onclick = (click) => { click.stopPropagation(); goTo(slot); }; };

  if (run.warmup_slots > start) mark("div", "warm-up", "Warm-up, which metrics leave out", start, run.warmup_slots);
  run.frames.forEach(({ violations, late, lost }, index) => {
    const kind = Object.keys(lost).length ? "loss" : violations + late && "violation", slot = slotOf(run, index);
    if (kind) leadTo(mark("div", kind, troubleText(run, index), slot, slot + run.step), slot);
  });
  for (const event of run.events) leadTo(mark("div", "event", timedText(event), event.slot), event.slot);
  const cursor = mark("div", "cursor", "", start);
  return (slot) => { cursor.style.left = along(slot - start); };
}

function listEvents(details, { events, event_count }, goTo) {
  details.hidden = !events.length;
  details.querySelector("summary").textContent = events.length < event_count
    ? `The ${events.length} of ${exact(event_count)} events that lost the most, or came first`
    : `Events (${event_count})`;
  details.querySelector("ol").append(...events.map((event) => {
    const time = element("button", { onclick: () => goTo(event.slot) }, `${exact(event.time_s)} s`);
    return element("li", {}, time, `: ${eventText(event)}`);
  }));
}
