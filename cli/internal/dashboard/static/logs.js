// Shows a log. Its lines go into blocks that the browser lays out only when they are in view, so
// scrolling, selecting and copying stay the browser's own.
const blockSize = 200, maxLines = 200_000, maxLength = 10_000, maxMarked = 2000;
let viewer = null;

// A progress bar rewrites its line, and colours are not shown.
const plain = (line) => line.replace(/\r+$/, "").split("\r").at(-1).slice(0, maxLength).replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "");

class Viewer {
  constructor(element, source) {
    Object.assign(this, { element, source, log: element.querySelector("#log"), query: "" });
    this.reset();
    this.stream = new EventSource(source);
    const on = (name, handle) => this.stream.addEventListener(name, (event) => handle(JSON.parse(event.data)));
    on("begin", () => this.reset());
    on("note", (note) => this.say(note));
    on("lines", (encoded) => this.add(this.decoder.decode(Uint8Array.from(atob(encoded), (c) => c.charCodeAt(0)), { stream: true })));
    on("end", (problem) => {
      this.stream.close();
      if (this.rest) this.add("\n");
      this.say(problem || "The log has ended.");
    });
  }

  reset() {
    Object.assign(this, { lines: [], dropped: 0, rest: "", decoder: new TextDecoder() });
    this.say("Following.");
    this.redraw();
  }

  say(note) {
    this.element.querySelector("#log-note").textContent = note;
  }

  search(query) {
    if (query.toLowerCase() === this.query) return;
    this.query = query.toLowerCase();
    this.redraw();
  }

  redraw() {
    this.unfinished = document.createElement("pre");
    this.log.replaceChildren(this.unfinished);
    Object.assign(this, { block: null, shown: 0 });
    this.show(0, true);
  }

  add(text) {
    const atEnd = this.log.scrollHeight - this.log.scrollTop - this.log.clientHeight < 30;
    const lines = (this.rest + text).split("\n");
    this.rest = lines.pop().slice(-4 * maxLength);
    let from = this.lines.length;
    for (const line of lines) this.lines.push(plain(line));
    if (this.lines.length > maxLines) {
      const excess = this.lines.length - maxLines + 10 * blockSize;
      this.lines.splice(0, excess);
      this.dropped += excess;
      from = Math.max(from - excess, 0);
      while (this.log.firstChild.last < this.dropped && this.log.firstChild !== this.block) this.log.firstChild.remove();
    }
    this.show(from, atEnd);
  }

  show(from, toEnd) {
    let text = "";
    const flush = () => {
      if (text) this.block.append(text);
      this.block?.style.setProperty("--lines", this.block.size);
      text = "";
    };
    for (let i = from; i < this.lines.length; i++) {
      const line = this.lines[i], at = this.query ? line.toLowerCase().indexOf(this.query) : 0;
      if (at < 0) continue;
      if (this.shown++ % blockSize === 0) {
        flush();
        this.block = Object.assign(document.createElement("pre"), { size: 0 });
        this.unfinished.before(this.block);
      }
      this.block.size++;
      this.block.last = this.dropped + i;
      if (this.query) text += `${String(this.dropped + i + 1).padStart(6)}  `;
      if (this.query && this.shown <= maxMarked) {
        const end = at + this.query.length;
        this.block.append(text + line.slice(0, at), Object.assign(document.createElement("mark"), { textContent: line.slice(at, end) }));
        text = `${line.slice(end)}\n`;
      } else {
        text += `${line}\n`;
      }
    }
    flush();
    this.unfinished.textContent = this.query ? "" : plain(this.rest);
    const total = (this.dropped + this.lines.length).toLocaleString("en");
    this.element.querySelector("#log-count").textContent =
      (this.query ? `${this.shown.toLocaleString("en")} of ${total} lines match.` : `${total} lines.`) + (this.dropped ? " The oldest are only in the download." : "");
    if (toEnd) this.log.scrollTop = this.log.scrollHeight;
  }
}

// Brings the viewer, if the page has one, in line with the address.
export function followLog() {
  const element = document.querySelector("[data-log]"), query = new URLSearchParams(location.search);
  const source = element && `${element.dataset.log}?${new URLSearchParams(["id", "rank", "attempt"].map((name) => [name, query.get(name) ?? ""]))}`;
  if (viewer?.element !== element || viewer.source !== source) {
    viewer?.stream.close();
    viewer = element && new Viewer(element, source);
  }
  viewer?.search(query.get("q") ?? "");
}
