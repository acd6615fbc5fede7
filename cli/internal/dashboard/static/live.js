// Keeps the page current from its stream, without disturbing the reader.
import { drawCharts } from "./charts.js";
import { followLog } from "./logs.js";

const main = document.querySelector("main");
const outage = document.getElementById("outage");
let stream, typing;
// The latest rendering, if a part of it was held back for a selection.
let heldBack = null;

function warn(text) {
  outage.hidden = !text;
  outage.textContent = text && `${text} What you see may be out of date.`;
}

function enliven() {
  const heading = main.querySelector("h1");
  if (heading) document.title = `${heading.textContent} · Trainyard`;
  drawCharts(main);
  followLog();
}

function patch(html) {
  const selection = getSelection();
  const selected = !selection.isCollapsed && main.contains(selection.anchorNode);
  const ends = [selection.anchorNode, selection.anchorOffset, selection.focusNode, selection.focusOffset];
  // Asked beforehand, as a row that moves takes the selection apart.
  const untouchable = new Set();
  for (const walker = document.createTreeWalker(main, NodeFilter.SHOW_TEXT); selected && walker.nextNode(); ) {
    if (selection.containsNode(walker.currentNode, true)) untouchable.add(walker.currentNode);
  }
  const focused = document.activeElement;
  const restoreScroll = rememberScroll();
  heldBack = selected ? html : null;
  Idiomorph.morph(main, html, {
    morphStyle: "innerHTML",
    callbacks: {
      beforeNodeMorphed(node, next) {
        if (node.dataset?.chart && next.dataset?.chart) {
          for (const name of ["data-chart", "aria-label"]) node.setAttribute(name, next.getAttribute(name));
          return false;
        }
        const kept = node.id === next.id && (node.hasAttribute?.("data-keep") || (node === focused && node.tagName === "SELECT"));
        return !kept && !untouchable.has(node);
      },
      beforeAttributeUpdated: (name) => name !== "open",
    },
  });
  if (selected && ends[0].isConnected && ends[2].isConnected) selection.setBaseAndExtent(...ends);
  if (focused.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
  enliven();
  restoreScroll();
}

// Keeps in place what is in view. By the median, as any one row may itself have moved.
function rememberScroll() {
  const top = (element) => element.getBoundingClientRect().top;
  const inView = scrollY ? [...main.querySelectorAll("[id]")].map((element) => [element, top(element)]).filter(([, y]) => y >= 0 && y < innerHeight) : [];
  return () => {
    const shifts = inView.filter(([element]) => element.isConnected).map(([element, y]) => top(element) - y).sort((a, b) => a - b);
    if (shifts[shifts.length >> 1]) scrollBy(0, shifts[shifts.length >> 1]);
  };
}

// A browser has six connections to a server, so a hidden tab gives its own back.
function connect() {
  stream?.close();
  if (document.hidden) return;
  stream = new EventSource(location.pathname + location.search);
  stream.addEventListener("page", (event) => {
    warn("");
    patch(JSON.parse(event.data));
  });
  stream.addEventListener("outage", (event) => warn(JSON.parse(event.data)));
  stream.addEventListener("error", () => warn("The dashboard has stopped. Run kubectl trainyard ui again, and open the new address."));
}

function setQuery(change) {
  const address = new URL(location);
  change(address.searchParams);
  history.replaceState(null, "", address);
}

function filter(form) {
  setQuery((query) => {
    query.delete("page");
    for (const [name, value] of new FormData(form)) value ? query.set(name, value) : query.delete(name);
  });
  connect();
  followLog();
}

main.addEventListener("input", ({ target }) => {
  if (!target.form?.hasAttribute("data-filters")) return;
  clearTimeout(typing);
  if (target.tagName === "SELECT") filter(target.form);
  else typing = setTimeout(filter, 150, target.form);
});
main.addEventListener("submit", (event) => {
  const form = event.target;
  // A second click would submit a second job.
  if (form.hasAttribute("data-filters") || form.sent) event.preventDefault();
  form.sent = true;
});
document.getElementById("namespace").addEventListener("change", ({ target }) => target.form.submit());
document.getElementById("skip").addEventListener("click", () => main.focus());
document.addEventListener("keydown", (event) => {
  const search = document.getElementById("search");
  if (event.key === "/" && search && !event.target.matches("input, select")) {
    event.preventDefault();
    search.focus();
  }
});
document.addEventListener("selectionchange", () => heldBack && getSelection().isCollapsed && patch(heldBack));
document.addEventListener("visibilitychange", connect);
// Leaving would otherwise show as an error.
addEventListener("beforeunload", () => {
  stream?.close();
  setTimeout(connect, 2000);
});

setQuery((query) => query.delete("done"));
enliven();
connect();
