"use strict";
// Every figure but the typed-in cost was worked out in Python. This only picks which ones to show.

function followSlider(panel) {
  const { home, stops } = JSON.parse(panel.querySelector("script").textContent);
  const { stop, rule, back } = panel.querySelector(".slider").elements;
  const { fp, fn, total, cheapest } = panel.querySelector(".costs").elements;
  const texts = panel.querySelectorAll("[data-live]");
  const cells = panel.querySelectorAll(".matrix tbody td");
  const marks = document.querySelectorAll(`.mark[data-model="${panel.dataset.model}"]`);
  let shown = home;

  function costOf(frame) {
    if (frame.fp === null || !fp.validity.valid || !fn.validity.valid) return NaN;
    if (fp.value === "" && fn.value === "") return frame.cost ?? NaN;
    return frame.fp * fp.valueAsNumber + frame.fn * fn.valueAsNumber;
  }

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

function sortOnClick(table) {
  const body = table.tBodies[0];
  const byText = new Intl.Collator("en", { numeric: true }).compare;
  const number = (text) => parseFloat(text.replace(/[,<]/g, "").replace("inf", "Infinity"));

  for (const button of table.tHead.querySelectorAll("button")) {
    const header = button.parentElement;
    button.addEventListener("click", () => {
      const sign = header.ariaSort === "ascending" ? -1 : 1;
      const text = (row) => row.cells[header.cellIndex].textContent;
      const inOrder = (a, b) => {
        if (header.classList.contains("l")) return sign * byText(text(a), text(b));
        const [x, y] = [number(text(a)), number(text(b))];
        // Undefined figures go last in either direction.
        return Number.isNaN(x) - Number.isNaN(y) || sign * (x - y) || 0;
      };
      body.append(...[...body.rows].sort(inOrder));
      for (const other of header.parentElement.cells) other.ariaSort = null;
      header.ariaSort = sign > 0 ? "ascending" : "descending";
    });
  }
}

document.addEventListener("submit", (event) => event.preventDefault());
document.querySelectorAll(".slider").forEach((slider) => followSlider(slider.parentElement));
document.querySelectorAll(".sortable").forEach(sortOnClick);
