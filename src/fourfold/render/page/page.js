"use strict";
// Every figure but the typed-in cost was worked out in Python. This only picks which ones to show.

function followSlider(panel) {
  const { home, stops } = JSON.parse(panel.querySelector("script").textContent);
  const { stop, rule, back } = panel.querySelector(".slider").elements;
  const { fp, fn, total, cheapest } = panel.querySelector(".costs").elements;
  const texts = panel.querySelectorAll("[data-live]");
  const figuresOfACut = panel.querySelectorAll("[data-cut]");
  const cells = panel.querySelectorAll(".matrix tbody td");
  const marks = document.querySelectorAll(`.mark[data-model="${panel.dataset.model}"]`);
  let shown = home;

  // An empty box stands for the column of costs, where one was given.
  function charged(box, frame) {
    if (!box.validity.valid || frame[box.name] === null) return NaN;
    return box.value === "" ? (frame.by_row?.[box.name] ?? NaN) : frame[box.name] * box.valueAsNumber;
  }

  const costOf = (frame) => charged(fp, frame) + charged(fn, frame);

  function showCost() {
    const cost = costOf(shown);
    const digits = cost < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 };
    total.value = Number.isNaN(cost) ? "-" : cost.toLocaleString("en-US", digits);
    cheapest.disabled = Number.isNaN(costOf(stops[0]));
  }

  function show(frame) {
    shown = frame;
    rule.value = frame.rule;
    stop.setAttribute("aria-valuetext", frame.rule);
    for (const element of figuresOfACut) element.hidden = frame.fp === null;
    // New figures may be in another order than the arrow says.
    for (const header of panel.querySelectorAll("[aria-sort]")) header.ariaSort = null;
    texts.forEach((element, place) => (element.textContent = frame.texts[place]));
    cells.forEach((cell, place) => cell.style.setProperty("--shade", frame.shades[place]));
    for (const mark of marks) {
      const at = frame.marks[mark.dataset.chart];
      mark.setAttribute("visibility", at ? "visible" : "hidden");
      if (at) mark.setAttribute("transform", `translate(${at[0]} ${at[1]})`);
    }
    back.disabled = panel.querySelector(".moved").hidden = frame.rule === home.rule;
    showCost();
  }

  stop.addEventListener("input", () => show(stops[stop.valueAsNumber]));
  back.addEventListener("click", () => {
    stop.value = stop.defaultValue;
    stop.focus();
    show(home);
  });
  cheapest.addEventListener("click", () => {
    const costs = stops.map(costOf);
    stop.value = costs.indexOf(Math.min(...costs));
    show(stops[stop.valueAsNumber]);
  });
  for (const box of [fp, fn]) box.addEventListener("input", showCost);
  show(home);
}

// A number within a cell. The dashes of a date are no signs, and the dots of 1.10.2 no decimal points.
const NUMBER = /(?<![\w.])([+-]?(?:inf\b|(?:\d{1,3}(?:,\d{3})+|\d+|(?=\.\d))(?:\.\d+)?(?:e[+-]?\d+)?(?!\.?\d)))/i;
const UNDEFINED = /^(|-|nan|undefined: .*)$/i;
const byText = new Intl.Collator("en", { numeric: true }).compare;

// Texts and numbers in turn. "<0.001" and the band "under 30" go just before their number.
function piecesOf(cell) {
  const text = cell.textContent.trim().replaceAll("−", "-");
  if (UNDEFINED.test(text)) return null;
  const bare = text.replace(/^(<|under )(?=-?\d)/, "");
  const valueOf = (number) => Number(number.replaceAll(",", "").replace(/inf/i, "Infinity"));
  const pieces = bare.split(NUMBER).map((piece, place) => (place % 2 ? valueOf(piece) : piece));
  return { text, pieces, isBelow: bare !== text };
}

function byPieces(a, b) {
  for (let place = 0; place < Math.min(a.pieces.length, b.pieces.length); place++) {
    const [x, y] = [a.pieces[place], b.pieces[place]];
    const order = place % 2 ? x - y || b.isBelow - a.isBelow : byText(x, y);
    if (order) return order;
  }
  // Ids too long for a double are equal as numbers.
  return a.pieces.length - b.pieces.length || byText(a.text, b.text);
}

function sortOnClick(table) {
  const body = table.tBodies[0];
  for (const button of table.tHead.querySelectorAll("button")) {
    const header = button.parentElement;
    button.addEventListener("click", () => {
      const sign = header.ariaSort === "ascending" ? -1 : 1;
      const keyed = [...body.rows].map((row) => [piecesOf(row.cells[header.cellIndex]), row]);
      // Undefined figures go last in either direction.
      keyed.sort(([a], [b]) => (a && b ? sign * byPieces(a, b) : !a - !b));
      body.append(...keyed.map(([, row]) => row));
      for (const other of header.parentElement.cells) other.ariaSort = null;
      header.ariaSort = sign > 0 ? "ascending" : "descending";
    });
  }
}

// Every table starts as a stop of the Tab key, and stays one only while it has something to scroll to.
function reachWhileScrolling(frame) {
  const watcher = new ResizeObserver(() => {
    const scrolls = frame.scrollWidth > frame.clientWidth || frame.scrollHeight > frame.clientHeight;
    if (scrolls) frame.tabIndex = 0;
    else frame.removeAttribute("tabindex");
  });
  for (const element of [frame, frame.firstElementChild]) watcher.observe(element);
}

document.addEventListener("submit", (event) => event.preventDefault());
document.querySelectorAll(".slider").forEach((slider) => followSlider(slider.parentElement));
document.querySelectorAll(".sortable").forEach(sortOnClick);
document.querySelectorAll(".scroll").forEach(reachWhileScrolling);
