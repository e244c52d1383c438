// Uses each page in a frame, as a reader would, and posts what it saw for mod.rs to judge.
let frame;
const errors = [];
const $ = (selector) => frame.contentDocument.querySelector(selector);
const all = (selector) => [...frame.contentDocument.querySelectorAll(selector)];
const once = (target, event) => new Promise((done) => target.addEventListener(event, () => setTimeout(done, 50), { once: true }));
const texts = (selector) => all(selector).map((node) => node.textContent.trim());
const shown = (selector) => all(selector).filter((node) => node.checkVisibility());
const names = () => shown("#items .items > tbody").map((row) => row.rows[0].cells[0].dataset.sort);
const figures = () => Object.fromEntries(all("[data-money]").map((cell) => [cell.dataset.money, cell.textContent.trim()]));

function type(selector, value) {
  $(selector).value = value;
  $(selector).dispatchEvent(new Event("input", { bubbles: true }));
}

async function open(page, width = 1200) {
  frame?.remove();
  frame = Object.assign(document.createElement("iframe"), { src: page, width, height: 800 });
  document.body.append(frame);
  await once(frame, "load");
  frame.contentWindow.addEventListener("error", ({ message }) => errors.push(message));
}

async function navigate(action, target, event) {
  const arrived = once(target, event);
  action();
  await arrived;
}

function asPrinted() {
  for (const rule of frame.contentDocument.styleSheets[0].cssRules) {
    if (rule.media) rule.media.mediaText = rule.media.mediaText === "print" ? "all" : "not all";
  }
  frame.contentWindow.dispatchEvent(new Event("beforeprint"));
}

const cutLabels = () =>
  shown(".chart text").filter((label) => {
    const { left, right } = label.getBoundingClientRect();
    return left < 0 || right > frame.contentDocument.documentElement.clientWidth;
  }).map((label) => label.textContent);

const steps = {
  async links() {
    await open("audit.html");
    const dead = all("a").filter((link) => !frame.contentDocument.getElementById(link.hash.slice(1))).map((link) => link.hash);
    const ids = all("[id]").map((node) => node.id);
    type("#items input", "no such feature");
    const link = $(".steps a");
    await navigate(() => link.click(), frame.contentWindow, "hashchange");
    const followed = $(":target").checkVisibility() && $(":target details").open && $(":target th").textContent === link.textContent;
    await navigate(() => frame.contentWindow.history.back(), frame.contentWindow, "hashchange");
    const isBack = frame.contentWindow.location.hash === "";
    await open("audit.html#field-opportunity.StageName");
    const addressed = $(":target .deciles").checkVisibility();
    return { dead, unique: new Set(ids).size === ids.length, followed, isBack, addressed, requests: frame.contentWindow.performance.getEntriesByType("resource").length };
  },

  async table() {
    await open("audit.html");
    $("#items thead button").click();
    const sorted = names();
    type("#items input", "PORTAL");
    return { sorted, found: names() };
  },

  async money() {
    await open("audit.html");
    const [headline, written, chart] = [$("#verdict").textContent, figures(), $("#money .chart").innerHTML];
    const unusable = [];
    for (const [name, value] of [["value", ""], ["value", "1e308"], ["share", "0"], ["share", "12.34"]]) {
      type(`[name=${name}]`, value);
      unusable.push([figures().gap, $("#money .chart").innerHTML === chart, shown(".invalid").length]);
      $("[type=reset]").click();
    }
    Object.entries({ cost: 400.5, save: 33.3, share: 12.7 }).forEach(([name, value]) => type(`[name=${name}]`, value));
    const [edited, marked, steady] = [figures(), shown(".edited").length, $("#verdict").textContent === headline];
    $("[type=reset]").click();
    return { written, edited, marked, steady, unusable, reset: figures(), markedAfter: shown(".edited").length };
  },

  async returning() {
    const agrees = [];
    for (const way of ["reload", "back"]) {
      await open("audit.html");
      const [written, listed] = [figures().gap, names().length];
      type("[name=save]", 90);
      type("#items input", "portal");
      if (way === "back") await navigate(() => frame.contentWindow.location.assign("scan.html"), frame, "load");
      await navigate(() => (way === "back" ? history.back() : frame.contentWindow.location.reload()), frame, "load");
      const [isEdited, isFiltered] = [$("[name=save]").value === "90", $("#items input").value !== ""];
      agrees.push(isEdited === (figures().gap !== written), isFiltered === names().length < listed);
    }
    return agrees;
  },

  async print() {
    await open("audit.html", 700);
    type("[name=value]", 9e11);
    type("#items input", "leak");
    asPrinted();
    const audit = { filter: shown(".filtered").map((node) => node.textContent), cut: cutLabels(), fields: shown("#exports .items").length };
    const firstPage = { height: $("#verdict").getBoundingClientRect().bottom, sums: shown("#verdict table").length };
    await open("scan.html", 700);
    asPrinted();
    return { ...audit, ...firstPage, suspects: shown("[data-search*=' suspect '] .deciles").length };
  },

  async phone() {
    const seen = {};
    for (const page of ["audit", "scan", "uplift"]) {
      await open(`${page}.html`, 360);
      all("details").forEach((details) => (details.open = true));
      const root = frame.contentDocument.documentElement;
      const pieces = all("a").flatMap((link) => [...link.childNodes]).filter((node) => /^[\w.]+$/.test(node.data ?? ""));
      const broken = pieces.filter((piece) => {
        const range = frame.contentDocument.createRange();
        range.selectNode(piece);
        return [...range.getClientRects()].filter((box) => box.width > 0).length > 1;
      });
      seen[page] = { overflow: root.scrollWidth - root.clientWidth, broken: broken.map((piece) => piece.data), cut: cutLabels() };
    }
    return seen;
  },

  async hostile() {
    await open("hostile.html");
    return { images: all("img").length, name: texts(".items tbody th")[0] };
  },
};

(async () => {
  const seen = { errors };
  for (const [name, step] of Object.entries(steps)) seen[name] = await step().catch((error) => errors.push(`${name}: ${error}`));
  fetch("/", { method: "POST", body: JSON.stringify(seen) });
})();
