"use strict";
// The page reads in full without this. It adds sorting, search, and live assumptions.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function enableTable(table) {
  const rows = [...table.tBodies];
  const headers = all(":scope > thead th", table);
  const order = new Intl.Collator("en", { numeric: true });
  const compare = (a, b) => (a === "" || b === "" || isNaN(a - b) ? order.compare(a, b) : a - b);
  headers.forEach((header, column) => {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => {
      const was = header.getAttribute("aria-sort");
      const ascending = was ? was === "descending" : !header.classList.contains("n");
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
      const keyed = rows.map((row) => {
        const cell = row.rows[0].cells[column];
        return [cell.dataset.sort ?? cell.textContent.trim(), row];
      });
      keyed.sort(([a], [b]) => (ascending ? compare(a, b) : compare(b, a)));
      table.append(...keyed.map(([, row]) => row));
    });
  });
  const search = document.querySelector(".search");
  search.hidden = false;
  search.querySelector("input").addEventListener("input", ({ target }) => {
    const words = target.value.toLowerCase().split(/\s+/);
    rows.forEach((row) => (row.hidden = !words.every((word) => row.dataset.search.toLowerCase().includes(word))));
    search.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
  });
}

const amount = (value) => (Math.round(value) || 0).toLocaleString("en");

// Prices a ranking as the report does, from its curve at each whole percent.
function programme(data, name, { value, cost, save, share }) {
  const [reached, worth] = ["Churners", "Value"].map((curve) => data[name + curve].split(" ").map(Number));
  const at = (curve) => {
    const step = Math.min(99, Math.floor(share * 100));
    return curve[step] + (curve[step + 1] - curve[step]) * (share * 100 - step);
  };
  const contacted = Math.round(data.accounts * share);
  const everyChurner = data.accounts * data.churnRate;
  const churners = Math.min(contacted, Math.round(everyChurner * at(reached)));
  const saved = Math.round(churners * save);
  const net = Math.round(saved * value * (at(reached) ? at(worth) / at(reached) : 1) - contacted * cost);
  const profit = ([reach, part]) => everyChurner * part * save * value - data.accounts * cost * reach;
  const curve = worth.map((part, step) => profit([step / 100, part]));
  const frontier = data[`${name}Frontier`].split(" ").map((point) => point.split(",").map(Number));
  const best = frontier.reduce((best, point) => (profit(point) > profit(best) ? point : best));
  const shown = { churners: amount(churners), saved: amount(saved), net: amount(net), bestNet: amount(profit(best)) };
  return { net, contacted, curve, shown: { ...shown, lift: (at(reached) / share).toFixed(1), bestShare: `${Math.round(best[0] * 100)}%` } };
}

function redraw(chart, curves, share) {
  const heights = Object.values(curves).flat();
  const [least, most] = [Math.min(0, ...heights), Math.max(5, ...heights)];
  const power = 10 ** Math.floor(Math.log10((most - least) / 5));
  const step = [1, 2, 5, 10].map((multiple) => multiple * power).find((size) => size >= (most - least) / 5);
  const [low, high] = [Math.floor(least / step) * step, Math.ceil(most / step) * step];
  const y = (height) => 100 - (100 * (height - low)) / (high - low);
  const set = (node, names, value) => names.forEach((name) => node.setAttribute(name, value));
  const axis = chart.querySelector(".y");
  const [line, label] = axis.children;
  axis.replaceChildren();
  for (let tick = low; tick <= high; tick += step) {
    const [rule, text] = [line.cloneNode(), label.cloneNode()];
    set(rule, ["y1", "y2"], `${y(tick)}%`);
    set(text, ["y"], `${y(tick)}%`);
    text.textContent = amount(tick);
    axis.append(rule, text);
  }
  for (const [name, curve] of Object.entries(curves)) {
    set(chart.querySelector(`polyline.${name}`), ["points"], curve.map((height, x) => `${x},${y(height)}`).join(" "));
  }
  set(chart.querySelector(".mark line"), ["x1", "x2"], `${share * 100}%`);
  set(chart.querySelector(".mark text"), ["x"], `${share * 100}%`);
}

function enableMoney(form) {
  const section = form.closest("section");
  const inputs = all("input", form);
  form.disabled = false;
  form.addEventListener("input", () => {
    if (!inputs.every((input) => input.value !== "" && input.validity.valid)) return;
    const [value, cost, save, share] = inputs.map((input) => input.valueAsNumber);
    const assumed = { value, cost, save: save / 100, share: share / 100 };
    const [given, honest] = ["given", "honest"].map((name) => programme(section.dataset, name, assumed));
    const shown = { given: given.shown, honest: honest.shown, gap: amount(given.net - honest.net), contacted: amount(given.contacted) };
    for (const cell of all("[data-money]")) {
      cell.textContent = cell.dataset.money.split(".").reduce((figures, key) => figures[key], shown);
    }
    redraw(section.querySelector(".chart"), { given: given.curve, honest: honest.curve }, assumed.share);
  });
}

all("table.items").forEach(enableTable);
all("#money fieldset").forEach(enableMoney);
