// Draws each element with data-chart, whose format is in chart.go.
const plots = new Map();
// With the colours, these tell lines apart.
const dashes = [[], [8, 4], [2, 3]];
const colour = (name) => getComputedStyle(document.body).getPropertyValue(name);
const digits = (value) => (value == null ? "–" : String(Number(value.toPrecision(5))));

function elapsed(seconds) {
  if (seconds == null) return "–";
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "m"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return Number((seconds / size).toFixed(1)) + unit;
}

function moment(at, step) {
  const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  const parts = step < 60 ? { ...clock, second: "2-digit" } : step < 3 * 3600 ? clock : step < 86400 ? { weekday: "short", ...clock } : { month: "short", day: "numeric" };
  return new Date(at * 1000).toLocaleString([], parts);
}

const sizeOf = (element) => ({ width: element.clientWidth, height: element.closest(".tall") ? 300 : 190 });
const resizes = new ResizeObserver((entries) => {
  // In the next frame, since a legend that wraps changes the size again.
  requestAnimationFrame(() => entries.forEach(({ target }) => plots.get(target)?.setSize(sizeOf(target))));
});

function create(element, chart, data) {
  const axis = { stroke: () => colour("--muted"), grid: { stroke: () => colour("--line"), width: 1 }, ticks: { show: false }, font: "12px system-ui" };
  const plot = new uPlot({
    ...sizeOf(element),
    scales: { x: { time: !chart.elapsed } },
    cursor: { y: false },
    axes: [
      { ...axis, space: 90, size: 30, values: (_, ticks, _axis, _space, step) => ticks.map(chart.elapsed ? elapsed : (at) => moment(at, step)) },
      { ...axis, size: 58, values: (_, ticks) => ticks.map(digits) },
    ],
    series: [
      chart.elapsed ? { label: "Time", value: (_, seconds) => elapsed(seconds) } : { label: "Time", value: (_, at) => (at == null ? "–" : new Date(at * 1000).toLocaleString()) },
      ...chart.lines.map((line, i) => ({
        label: line.name, width: 2, dash: dashes[i % 3], stroke: () => colour(`--series-${i % 8}`), value: (_, value) => digits(value),
        points: { show: line.x.length < 2 },
      })),
    ],
    legend: { markers: { dash: (_, i) => ["solid", "dashed", "dotted"][(i + 2) % 3] } },
  }, data, element);
  plots.set(element, plot);
  resizes.observe(element);
  return plot;
}

export function drawCharts(root) {
  for (const [element, plot] of plots) {
    if (element.isConnected) continue;
    plot.destroy();
    resizes.unobserve(element);
    plots.delete(element);
  }
  for (const element of root.querySelectorAll("[data-chart]")) {
    let plot = plots.get(element);
    if (plot?.source === element.dataset.chart) continue;
    const chart = JSON.parse(element.dataset.chart);
    const data = uPlot.join(chart.lines.map((line) => [line.x, line.y]));
    const shape = JSON.stringify(chart.lines.map((line) => [line.name, line.x.length < 2]));
    if (plot?.shape === shape) {
      const [times, scale] = [plot.data[0], plot.scales.x];
      const zoomed = scale.min > times[0] || scale.max < times.at(-1);
      plot.setData(data, !zoomed);
      if (zoomed) plot.redraw();
    } else {
      plot?.destroy();
      plot = create(element, chart, data);
    }
    Object.assign(plot, { shape, source: element.dataset.chart });
  }
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => plots.forEach((plot) => plot.redraw(false, true)));
