// Reprices the money section, and only that, by the same steps as evaluate/money.rs.
const amount = (value) => (Math.round(value) || 0).toLocaleString("en");

function percent(share) {
  const points = share * 100;
  if (points > 0 && points < 0.05) return "<0.1%";
  if (points >= 99.95 && points < 100) return ">99.9%";
  return `${points.toFixed((points > 0 && points < 9.95) || (points > 99 && points < 100) ? 1 : 0)}%`;
}

function price(value, prefix) {
  const digits = { minimumFractionDigits: Number.isInteger(value) ? 0 : 2, maximumFractionDigits: 12 };
  return `${value < 0 ? "-" : ""}${prefix}${Math.abs(value).toLocaleString("en", digits)}`;
}

const gainsAt = (ranking, share) => ranking.gains.find(([known]) => Math.abs(known - share) < 1e-12);

function programme(pricing, ranking, { value, cost, save, share }) {
  const [, reached, part] = gainsAt(ranking, share);
  const contacted = Math.round(pricing.accounts * share);
  const churners = Math.min(contacted, Math.round(pricing.churners * reached));
  const saved = Math.round(churners * save);
  const each = pricing.isMean ? Math.round(value * (reached ? part / reached : 1) * 100) / 100 : value;
  const [gross, spent] = [Math.round(saved * each), Math.round(contacted * cost)];
  const profit = (reach, gained) => pricing.churners * gained * save * value - pricing.accounts * cost * reach;
  const best = ranking.frontier.reduce((best, point) => (profit(...point) > profit(...best) ? point : best));
  const curve = Array.from({ length: 101 }, (_, step) => step && profit(step / 100, gainsAt(ranking, step / 100)[2]));
  const money = (figure) => price(figure, pricing.prefix);
  const shown = {
    churners: amount(churners),
    saved: amount(saved),
    each: money(each),
    gross: money(gross),
    net: money(gross - spent),
    lift: (reached / share).toFixed(1),
    bestShare: percent(best[0]),
    bestNet: money(Math.round(profit(...best))),
  };
  return { net: gross - spent, contacted, spent, curve, shown };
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
  chart.style.setProperty("--label", Math.max(amount(low).length, amount(high).length));
  for (const [name, curve] of Object.entries(curves)) {
    set(chart.querySelector(`polyline.${name}`), ["points"], curve.map((height, x) => `${x},${y(height)}`).join(" "));
  }
  set(chart.querySelector(".mark line"), ["x1", "x2"], `${share * 100}%`);
  set(chart.querySelector(".mark text"), ["x"], `${share * 100}%`);
}

function enableMoney(section) {
  const pricing = JSON.parse(section.dataset.pricing);
  const [form, chart] = ["form", ".chart"].map((selector) => section.querySelector(selector));
  const inputs = all("input", form);
  const cells = new Map(all("[data-money]", section).map((cell) => [cell, cell.textContent]));
  const drawn = chart.cloneNode(true);
  const restore = () => {
    cells.forEach((written, cell) => (cell.textContent = written));
    chart.replaceChildren(...drawn.cloneNode(true).childNodes);
    chart.style.cssText = drawn.style.cssText;
  };
  const update = () => {
    const [value, cost, ...percents] = inputs.map((input) => input.valueAsNumber);
    const [save, share] = percents.map((points) => Number((points / 100).toPrecision(14)));
    form.elements.share.setCustomValidity(gainsAt(pricing.given, share) ? "" : "From 0.1 to 100, with one decimal");
    const isEdited = inputs.some((input) => input.valueAsNumber !== Number(input.defaultValue));
    section.classList.toggle("is-edited", isEdited);
    form.querySelector(".edited").hidden = !isEdited;
    restore();
    if (!isEdited) return;
    if (!inputs.every((input) => input.validity.valid)) return cells.forEach((_, cell) => (cell.textContent = "–"));
    const [given, honest] = [pricing.given, pricing.honest].map((ranking) => programme(pricing, ranking, { value, cost, save, share }));
    const [gap, spent, costEach] = [given.net - honest.net, given.spent, cost].map((figure) => price(figure, pricing.prefix));
    const shown = { given: given.shown, honest: honest.shown, gap, cost: spent, costEach, save: percents[0], contacted: amount(given.contacted) };
    cells.forEach((_, cell) => (cell.textContent = cell.dataset.money.split(".").reduce((figures, key) => figures[key], shown)));
    redraw(chart, { given: given.curve, honest: honest.curve }, share);
  };
  form.querySelector("fieldset").disabled = false;
  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  // The event comes before the browser resets the inputs.
  form.addEventListener("reset", () => {
    inputs.forEach((input) => (input.value = input.defaultValue));
    update();
  });
  addEventListener("pageshow", update);
}

all("[data-pricing]").forEach(enableMoney);
