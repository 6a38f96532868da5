// The plot of size against error.
import { scaleLinear } from "d3-scale";
import { SERIES, type Series } from "../array/settings";
import type { Point, Trial } from "../worker/workbench";
import { choose } from "./controls";
import { find, setText, svg } from "./dom";
import { formatNumber, formatSize } from "./format";

const MARGIN = { top: 22, right: 18, bottom: 42, left: 34 };
// A log axis has no place for an error of 0, so that gets a column of its own.
const EXACT_WIDTH = 56;

export interface Curves {
  elements: number;
  trials: Trial[];
  units?: string;
  /** The array was decoded from a linquant file, which may have lost something already. */
  isDecoded?: boolean;
  current?: Point & { series: Series };
}

const plot = find<SVGSVGElement>("#plot");
let curves: Curves = { elements: 1, trials: [] };

function draw(): void {
  const { elements, trials, current, units, isDecoded } = curves;
  const { width, height } = plot.getBoundingClientRect();
  const [left, right, top, bottom] = [
    MARGIN.left,
    width - MARGIN.right,
    MARGIN.top,
    height - MARGIN.bottom,
  ];
  const all = [
    ...trials.flatMap(({ points }) => Object.values(points)),
    ...(current ? [current] : []),
  ];
  const errors = all.map(({ maxError }) => maxError);
  const logs = errors.filter((error) => error > 0).map((error) => Math.log10(error));
  const hasExact = errors.includes(0);
  const logScale = scaleLinear(
    [Math.min(...logs) - 0.15, Math.max(...logs) + 0.15],
    [left + (hasExact ? EXACT_WIDTH : 0), right],
  );
  const x = (error: number): number =>
    error > 0 ? logScale(Math.log10(error)) : left + EXACT_WIDTH / 3;
  const bits = (size: number): number => (8 * size) / elements;
  const largest = Math.max(0, ...all.map(({ size }) => size));
  const bitScale = scaleLinear([0, bits(largest) || 1], [bottom, top]).nice(4);
  const y = (size: number): number => bitScale(bits(size));

  const decades = logs.length > 0 ? logScale.ticks(width / 90).filter(Number.isInteger) : [];
  const errorTicks = [...(hasExact ? [0] : []), ...decades.map((decade) => 10 ** decade)];
  const axes = [
    ...bitScale
      .ticks(4)
      .flatMap((tick) => [
        svg("line", { x1: left, x2: right, y1: bitScale(tick), y2: bitScale(tick) }),
        svg(
          "text",
          { x: left - 8, y: bitScale(tick) + 4, "text-anchor": "end" },
          formatNumber(tick),
        ),
      ]),
    ...errorTicks.flatMap((tick) => [
      svg("line", { x1: x(tick), x2: x(tick), y1: top, y2: bottom + 4 }),
      svg(
        "text",
        { x: x(tick), y: bottom + 19, "text-anchor": "middle" },
        tick ? formatNumber(tick) : isDecoded ? "none" : "exact",
      ),
    ]),
    svg("text", { x: 0, y: 10 }, "bits per value"),
    svg(
      "text",
      { x: right, y: height - 3, "text-anchor": "end" },
      isDecoded
        ? `largest error${units ? ` (${units})` : ""} added to the file's own`
        : `largest error${units ? ` (${units})` : ""}, measured`,
    ),
  ];

  const series = SERIES.map((name) => {
    const ordered = trials
      .flatMap(({ amount, points }) => (points[name] ? { amount, ...points[name] } : []))
      .sort((a, b) => a.maxError - b.maxError);
    const points = ordered.map(({ maxError, size }) => `${x(maxError)},${y(size)}`).join(" ");
    const dots = ordered.map(({ amount, maxError, size }) => {
      const title = svg("title", {}, `${amount}, ${name}: ${formatSize(size)}`);
      const dot = svg("circle", { cx: x(maxError), cy: y(size), r: 3 }, title);
      const isWavelet = name === "wavelet";
      dot.addEventListener("click", () => choose(amount, isWavelet ? "smallest" : name, isWavelet));
      return dot;
    });
    return svg("g", { class: `series ${name}` }, svg("polyline", { points }), ...dots);
  });
  find(".key .wavelet").hidden = !trials.some(({ points }) => points.wavelet);
  plot.replaceChildren(svg("g", { class: "axes" }, ...axes), ...series);
  if (!current) return;
  const [cx, cy] = [x(current.maxError), y(current.size)];
  const guide = svg("polyline", { points: `${left},${cy} ${cx},${cy} ${cx},${bottom}` });
  plot.append(
    svg("g", { class: `current ${current.series}` }, guide, svg("circle", { cx, cy, r: 6.5 })),
  );
}

export function drawPlot(next: Curves): void {
  curves = next;
  const share = next.trials[0]?.share ?? 1;
  setText(
    "#plot-note",
    share < 1 ? `Estimated from the middle ${formatNumber(100 * share, 2)}% of the array.` : "",
  );
  draw();
}

new ResizeObserver(draw).observe(plot);
