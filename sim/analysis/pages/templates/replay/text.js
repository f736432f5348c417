// Numbers as text, and elements that hold text. Nothing here parses HTML, so names stay text.

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const FOUR_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const EXACT = new Intl.NumberFormat("en", { maximumFractionDigits: 6 });
const PREFIXES = [[1e9, "G"], [1e6, "M"], [1e3, "k"], [1, ""], [1e-3, "m"], [1e-6, "µ"], [1e-9, "n"]];

const rounded = (value) => FOUR_DIGITS.format(value);
const exact = (value) => EXACT.format(value);
const percent = (share) => `${rounded(100 * share)} %`;
const counted = (count, thing) => `${exact(count)} ${thing}${count === 1 ? "" : "s"}`;
const words = (name) => name.replaceAll("_", " ").replace("uav", "UAV");
const sum = (values) => values.reduce((total, value) => total + value, 0);

function amount(value, unit) {
  const [size, prefix] = PREFIXES.find(([size]) => Math.abs(value) >= size) ?? [1, ""];
  return `${rounded(value / size)} ${prefix}${unit}`;
}

const bits = (value) => amount(value, "bit");
const joules = (value) => amount(value, "J");
const seconds = (value) => amount(value, "s");
