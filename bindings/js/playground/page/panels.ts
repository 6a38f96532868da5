// The three pictures, their legends, the slice sliders and the cursor.
import { rgb } from "d3-color";
import { interpolateRdBu, interpolateViridis } from "d3-scale-chromatic";
import type { Picture, Planes } from "../worker/planes";
import { extentOf } from "../worker/values";
import type { Pictures } from "../worker/workbench";
import { find, setText, stamp } from "./dom";
import { formatError, formatNumber } from "./format";

/** 255 colours as RGBA words. The count is odd, so that one of them is the middle. */
function palette(interpolate: (share: number) => string): Uint32Array {
  const bytes = Array.from({ length: 255 }, (_, at) => rgb(interpolate(at / 254))).flatMap(
    ({ r, g, b }) => [r, g, b, 255],
  );
  return new Uint32Array(Uint8ClampedArray.from(bytes).buffer);
}

const SEQUENTIAL = palette(interpolateViridis);
const DIVERGING = palette((share) => interpolateRdBu(1 - share));
const TITLES = { original: "Original", decoded: "Decoded", error: "Error" };
const NAMES = Object.keys(TITLES) as (keyof Pictures)[];
const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
};

const panels = find("#panels");
const sliders = find("#slices");
let shown: { planes: Planes; pictures: Pictures } | undefined;
// As shares of the height and width, so that it outlives a change of array.
let cursor: [number, number] = [0.5, 0.5];

function paint(canvas: HTMLCanvasElement, width: number, colours: Uint32Array): void {
  canvas.width = width;
  canvas.height = colours.length / width;
  const image = new ImageData(new Uint8ClampedArray(colours.buffer as ArrayBuffer), width);
  canvas.getContext("2d")!.putImageData(image, 0, 0);
}

function drawPanel(
  panel: Element,
  picture: Picture,
  colours: Uint32Array,
  [low, high]: [number, number],
): void {
  // In halves, since the whole range may overflow.
  const share = (value: number): number =>
    high > low ? (value / 2 - low / 2) / (high / 2 - low / 2) : 0.5;
  const pixels = new Uint32Array(picture.values.length).map((_, at) => {
    const value = picture.values[at]!;
    return Number.isNaN(value)
      ? 0
      : colours[Math.round(254 * Math.min(1, Math.max(0, share(value))))]!;
  });
  paint(find(".picture", panel), picture.columns.length, pixels);
  paint(find(".ramp", panel), colours.length, colours);
  // Enough digits to tell the ends apart.
  const digits =
    3 + Math.min(13, Math.max(0, Math.ceil(Math.log10(Math.abs(high) / (high - low)) || 0)));
  const ticks = [low, low / 2 + high / 2, high].map((tick) =>
    panel.id === "error" ? formatError(tick) : formatNumber(tick, high > low ? digits : 6),
  );
  for (const [at, tick] of panel.querySelectorAll(".ticks span").entries())
    tick.textContent = ticks[at]!;
}

function rangeOf({ values }: Picture): [number, number] {
  const { min, max } = extentOf({ count: values.length, at: (index) => values[index]! });
  return [min, max];
}

function drawCursor(): void {
  if (!shown) return;
  const { planes, pictures } = shown;
  const { rows, columns } = pictures.decoded;
  const cell = (share: number, count: number): number =>
    Math.min(count - 1, Math.max(0, Math.floor(share * count)));
  const [row, column] = [cell(cursor[0], rows.length), cell(cursor[1], columns.length)];
  cursor = [(row + 0.5) / rows.length, (column + 0.5) / columns.length];
  panels.style.setProperty("--y", `${100 * cursor[0]}%`);
  panels.style.setProperty("--x", `${100 * cursor[1]}%`);
  const index = rows[row]! * planes.columns + columns[column]!;
  const place = planes.wrapped ? `Index ${index}` : `Row ${rows[row]}, column ${columns[column]}`;
  const readings = NAMES.map((name) => {
    const value = pictures[name]?.values[row * columns.length + column];
    const isAbsent = value === undefined || index >= planes.elements;
    const text = isAbsent
      ? ""
      : Number.isNaN(value)
        ? "missing"
        : name === "error"
          ? formatError(value)
          : formatNumber(value, 7);
    setText(`#${name} .reading`, text);
    return text && `${name} ${text}`;
  });
  setText("#place", place);
  setText("#spoken", [place, ...readings].filter(Boolean).join(", "));
}

/** Draws a slice. The error's colours span `maxError`, that of the whole array. */
export function drawPictures(planes: Planes, pictures: Pictures, maxError: number): void {
  shown = { planes, pictures };
  panels.style.setProperty(
    "--aspect",
    String(Math.min(2.5, Math.max(0.8, planes.columns / planes.rows))),
  );
  const range = rangeOf(pictures.original ?? pictures.decoded);
  for (const name of NAMES) {
    const [panel, picture] = [find(`#${name}`), pictures[name]];
    panel.classList.toggle("unknown", !picture);
    if (picture && name === "error") drawPanel(panel, picture, DIVERGING, [-maxError, maxError]);
    else if (picture) drawPanel(panel, picture, SEQUENTIAL, range);
  }
  const { rows, columns } = pictures.decoded;
  const notes = [
    planes.wrapped && planes.rows > 1 && `wrapped into rows of ${planes.columns}`,
    rows.length * columns.length < planes.rows * planes.columns &&
      `thinned to ${rows.length} × ${columns.length}`,
  ];
  setText("#view-note", notes.filter(Boolean).join(", "));
  drawCursor();
}

/** Makes a slider for each axis that is not drawn. */
export function resetSlices({ slices }: Planes): void {
  const rows = slices.map(({ axis, length }) => {
    const row = stamp("#slice-template");
    const slider = find<HTMLInputElement>("input", row);
    const name = axis === undefined ? "Part" : `Axis ${axis}`;
    setText(".name", name, row);
    slider.ariaLabel = name;
    slider.max = String(length - 1);
    const update = (): void => {
      const at = slider.valueAsNumber;
      slider.ariaValueText =
        axis === undefined ? ["real", "imaginary"][at]! : `${at} of 0–${length - 1}`;
      setText(".position", slider.ariaValueText, row);
    };
    slider.addEventListener("input", update);
    update();
    return row;
  });
  sliders.replaceChildren(...rows);
}

export function sliceIndices(): number[] {
  return [...sliders.querySelectorAll("input")].map((slider) => slider.valueAsNumber);
}

export function onSliceChange(listener: () => void): void {
  sliders.addEventListener("input", listener);
}

for (const name of NAMES) {
  const panel = stamp("#panel-template");
  panel.id = name;
  setText("h3", TITLES[name], panel);
  const frame = find(".frame", panel);
  frame.addEventListener("pointermove", ({ clientX, clientY }) => {
    const { left, top, width, height } = frame.getBoundingClientRect();
    cursor = [(clientY - top) / height, (clientX - left) / width];
    drawCursor();
  });
  panels.append(panel);
}

panels.addEventListener("keydown", (event) => {
  const arrow = ARROWS[event.key];
  if (!arrow || !shown || event.altKey || event.metaKey) return;
  event.preventDefault();
  const { rows, columns } = shown.pictures.decoded;
  const step = event.shiftKey ? 10 : 1;
  cursor = [
    cursor[0] + (arrow[0] * step) / rows.length,
    cursor[1] + (arrow[1] * step) / columns.length,
  ];
  drawCursor();
});
