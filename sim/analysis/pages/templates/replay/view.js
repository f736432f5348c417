// Zooming and panning. There is one view, so maps that stand side by side move together.

const MOST_ZOOM = 1000;
const MARGIN_PX = 44;
const view = { zoom: 1, east_m: 0, north_m: 0 }; // from the middle of the nodes

const resetView = () => Object.assign(view, { zoom: 1, east_m: 0, north_m: 0 });

// How a canvas shows the ground: its pixels per metre, and the pixel of a place.
function projection(canvas, box) {
  const width = canvas.clientWidth, height = canvas.clientHeight;
  const fitted = Math.min(
    (width - 2 * MARGIN_PX) / Math.max(box.right - box.left, 1),
    (height - 2 * MARGIN_PX) / Math.max(box.top - box.bottom, 1),
  );
  const perMetre = view.zoom * fitted;
  const x_m = (box.left + box.right) / 2 + view.east_m, y_m = (box.bottom + box.top) / 2 + view.north_m;
  return { width, height, perMetre, pixel: ([x, y]) => [width / 2 + perMetre * (x - x_m), height / 2 - perMetre * (y - y_m)] };
}

function pan({ perMetre }, right, down) {
  view.east_m -= right / perMetre;
  view.north_m += down / perMetre;
}

// The ground under the pixel (x, y) stays there.
function zoom(shown, factor, [x, y] = [shown.width / 2, shown.height / 2]) {
  const next = clamp(view.zoom * factor, 1, MOST_ZOOM), share = 1 - view.zoom / next;
  pan(shown, share * (shown.width / 2 - x), share * (shown.height / 2 - y));
  view.zoom = next;
  if (next === 1) resetView();
}

// Lets the wheel zoom a canvas and a drag pan it. `onPoint` and `onClick` get a pixel; `onPoint` gets null on leaving.
function watchPointer(canvas, projected, { onChange, onPoint, onClick }) {
  const pixel = (event) => [event.offsetX, event.offsetY];
  let held = null, dragged = 0;
  canvas.onwheel = (event) => {
    if (view.zoom === 1 && event.deltaY >= 0) return; // there is nothing to zoom out of, so the page scrolls
    event.preventDefault();
    zoom(projected(), 2 ** (-clamp(event.deltaY, -150, 150) / 200), pixel(event));
    onChange();
  };
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    [held, dragged] = [pixel(event), 0];
  };
  canvas.onpointermove = (event) => {
    if (!held) return onPoint(pixel(event));
    const right = event.offsetX - held[0], down = event.offsetY - held[1];
    [held, dragged] = [pixel(event), dragged + Math.hypot(right, down)];
    if (view.zoom > 1) pan(projected(), right, down);
    onChange();
  };
  canvas.onpointerup = (event) => {
    if (held && dragged < 5) onClick(pixel(event));
    held = null;
  };
  canvas.onpointercancel = () => { held = null; };
  canvas.onpointerleave = () => onPoint(null);
}
