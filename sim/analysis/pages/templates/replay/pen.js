// Strokes on a canvas. A `path` is a function that traces a shape.

function stroke(pen, colour, width, path) {
  pen.beginPath();
  path();
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineJoin: "round" });
  pen.stroke();
}

function fill(pen, colour, path) {
  pen.beginPath();
  path();
  pen.fillStyle = colour;
  pen.fill();
}

function line(pen, [first, ...others]) {
  pen.moveTo(...first);
  for (const pixel of others) pen.lineTo(...pixel);
}

const disc = (pen, [x, y], radius) => pen.arc(x, y, radius, 0, 2 * Math.PI);

// A white edge keeps the text legible over lines.
function write(pen, text, x, y, textAlign) {
  Object.assign(pen, { font: "12px system-ui, sans-serif", textAlign, textBaseline: "middle" });
  Object.assign(pen, { fillStyle: COLOURS.ink, strokeStyle: "#ffffff", lineWidth: 3 });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}
