// The three pictures, their legends and the cursor.
import { rgb } from "d3-color";
import { interpolateRdBu, interpolateViridis } from "d3-scale-chromatic";
import type { Dtype } from "linquant";
import type { Planes } from "../array/planes";
import { extentOf } from "../array/values";
import type { Picture, Pictures } from "../worker/pictures";
import type { Outcome, Summary } from "../worker/workbench";
import { find, setText, stamp } from "./dom";
import { formatError, formatNumber, formatStored, withUnits } from "./format";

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
const NAMES = Object.keys(TITLES) as (keyof typeof TITLES)[];
const MAX_SIDE = 1024;
const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
};

const panels = find("#panels");
let shown:
  | { planes: Planes; pictures: Pictures; dtype: Dtype; units?: string; isPercent: boolean }
  | undefined;
// As shares of the height and width, so that it outlives a change of array.
let cursor: [number, number] = [0.5, 0.5];

function paint(canvas: HTMLCanvasElement, width: number, colours: Uint32Array): void {
  canvas.width = width;
  canvas.height = colours.length / width;
  const image = new ImageData(new Uint8ClampedArray(colours.buffer as ArrayBuffer), width);
  canvas.getContext("2d")!.putImageData(image, 0, 0);
}

const errorText = (error: number): string => formatError(error) + (shown?.isPercent ? "%" : "");

function drawPanel(
  panel: Element,
  picture: Picture,
  width: number,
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
  paint(find(".picture", panel), width, pixels);
  paint(find(".ramp", panel), colours.length, colours);
  // Enough digits to tell the ends apart.
  const digits =
    3 + Math.min(13, Math.max(0, Math.ceil(Math.log10(Math.abs(high) / (high - low)) || 0)));
  const ticks = [low, low / 2 + high / 2, high].map((tick) =>
    panel.id === "error" ? errorText(tick) : formatNumber(tick, high > low ? digits : 6),
  );
  if (panel.id === "decoded") {
    // It has the original's scale, which it may pass.
    const [least, greatest] = rangeOf(picture);
    if (least < low) ticks[0] = `≤ ${ticks[0]}`;
    if (greatest > high) ticks[2] = `≥ ${ticks[2]}`;
  }
  const units = panel.id === "error" && shown?.isPercent ? "of each value" : shown?.units;
  for (const [at, tick] of panel.querySelectorAll(".ticks span").entries())
    tick.textContent = withUnits(ticks[at]!, at === 1 ? units : "");
}

function rangeOf({ values }: Picture): [number, number] {
  const { min, max } = extentOf({ count: values.length, at: (index) => values[index]! });
  return [min, max];
}

function readingAt(pixel: number, name: (typeof NAMES)[number]): string {
  const { planes, pictures, dtype } = shown!;
  const value = pictures[name]?.readings[pixel];
  if (value === undefined || pictures.cells[pixel]! >= planes.elements) return "";
  const isMissing = Number.isNaN((pictures.error ?? pictures.decoded).values[pixel]);
  if (name === "error") return isMissing ? "missing" : errorText(Number(value));
  const text = formatStored(value, dtype);
  return isMissing && Number.isFinite(Number(value)) ? `${text} (missing)` : text;
}

function drawCursor(): void {
  if (!shown) return;
  const { planes, pictures } = shown;
  const { height, width, cells } = pictures;
  const pixelAt = (share: number, count: number): number =>
    Math.min(count - 1, Math.max(0, Math.floor(share * count)));
  const [y, x] = [pixelAt(cursor[0], height), pixelAt(cursor[1], width)];
  cursor = [(y + 0.5) / height, (x + 0.5) / width];
  panels.style.setProperty("--y", `${100 * cursor[0]}%`);
  panels.style.setProperty("--x", `${100 * cursor[1]}%`);
  const [cell, columns] = [cells[y * width + x]!, planes.columns.length];
  const place = planes.wrapped
    ? `Index ${cell}`
    : `Row ${Math.floor(cell / columns)}, column ${cell % columns}`;
  const readings = NAMES.map((name) => {
    const text = readingAt(y * width + x, name);
    setText(`#${name} .reading`, text);
    return text && `${name} ${text}`;
  });
  setText("#place", place);
  setText("#spoken", [place, ...readings].filter(Boolean).join(", "));
}

function aspectOf({ rows, columns }: Planes): number {
  return Math.min(2.5, Math.max(0.8, columns.length / rows.length));
}

/** The screen's pixels for a picture. Given more, the browser would drop some, errors and all. */
export function pixelsFor(planes: Planes): { height: number; width: number } {
  const width = find(".frame").getBoundingClientRect().width * devicePixelRatio;
  const side = (pixels: number): number => Math.min(MAX_SIDE, Math.max(1, Math.floor(pixels)));
  return { height: side(width / aspectOf(planes)), width: side(width) };
}

export function onPanelsResize(listener: () => void): void {
  let drawnFor = 0;
  new ResizeObserver(() => {
    // The height follows from what is drawn.
    const width = panels.clientWidth * devicePixelRatio;
    if (width !== drawnFor) listener();
    drawnFor = width;
  }).observe(panels);
}

/** Draws a slice. The error's colours span the largest error of the whole array. */
export function drawPictures(
  planes: Planes,
  pictures: Pictures,
  { dtype, variable }: Summary,
  { errors, percents }: Outcome,
): void {
  const maxError = (percents ?? errors)?.max ?? 0;
  const unpackedDtype = variable?.scaling?.readers[0].isSumSingle ? "float32" : "float64";
  shown = {
    planes,
    pictures,
    dtype: variable?.scaling ? unpackedDtype : dtype,
    units: variable?.units,
    isPercent: percents !== undefined,
  };
  const { height, width } = pictures;
  panels.style.setProperty("--aspect", String(aspectOf(planes)));
  const range = rangeOf(pictures.original ?? pictures.decoded);
  for (const name of NAMES) {
    const [panel, picture] = [find(`#${name}`), pictures[name]];
    panel.classList.toggle("unknown", !picture);
    if (!picture) continue;
    if (name === "error") drawPanel(panel, picture, width, DIVERGING, [-maxError, maxError]);
    else drawPanel(panel, picture, width, SEQUENTIAL, range);
  }
  const [rows, columns] = [planes.rows.length, planes.columns.length];
  const notes = [
    planes.wrapped && rows > 1 && `wrapped into rows of ${columns}`,
    height * width < rows * columns &&
      (pictures.error ? "worst error under each pixel" : `thinned to ${height} × ${width}`),
  ];
  setText("#view-note", notes.filter(Boolean).join(", "));
  drawCursor();
}

for (const name of NAMES) {
  const panel = stamp("#panel-template");
  panel.id = name;
  setText("h3", TITLES[name], panel);
  const frame = find(".frame", panel);
  const point = ({ clientX, clientY }: PointerEvent): void => {
    const { left, top, width, height } = frame.getBoundingClientRect();
    cursor = [(clientY - top) / height, (clientX - left) / width];
    drawCursor();
  };
  frame.addEventListener("pointermove", point);
  // A finger that taps never moves.
  frame.addEventListener("pointerdown", point);
  panels.append(panel);
}

panels.addEventListener("keydown", (event) => {
  const arrow = ARROWS[event.key];
  if (!arrow || !shown || event.altKey || event.metaKey) return;
  event.preventDefault();
  const { height, width } = shown.pictures;
  const step = event.shiftKey ? 10 : 1;
  cursor = [cursor[0] + (arrow[0] * step) / height, cursor[1] + (arrow[1] * step) / width];
  drawCursor();
});
