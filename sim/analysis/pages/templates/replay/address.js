// The address names the runs and the slot, as in replay.html#run=urm&beside=optimal&slot=400.

const ADDRESS_PAUSE_MS = 400; // browsers refuse to change the address much more often

// What the address does not name, or names wrongly, gets its default.
function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1)), named = (key) => RUNS.find((run) => run.name === fields.get(key));
  const slot = Number.parseInt(fields.get("slot"), 10);
  return { shown: [named("run") ?? RUNS[0], named("beside")].filter(Boolean), slot: Number.isNaN(slot) ? null : slot };
}

let addressTimer = null, addressIsStale = false;

function writeAddress(player) {
  addressIsStale = addressTimer !== null;
  if (addressIsStale) return;
  const [run, beside] = player.shown;
  const fields = { run: run.name, ...(beside && { beside: beside.name }), slot: Math.floor(player.slot) };
  history.replaceState(null, "", `#${new URLSearchParams(fields)}`);
  addressTimer = setTimeout(() => {
    addressTimer = null;
    if (addressIsStale) writeAddress(player);
  }, ADDRESS_PAUSE_MS);
}
