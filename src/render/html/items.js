// The page reads in full without this. It adds sorting and search, opens the row that a link names, and opens
// the evidence for print. Nothing is stored: a reload resets the inputs and what they did, together.
function enableSorting(table) {
  const rows = [...table.tBodies];
  const headers = all(":scope > thead th", table);
  const order = new Intl.Collator("en", { numeric: true });
  const compare = (a, b) => (a === "" || b === "" || isNaN(a - b) ? order.compare(a, b) : a - b);
  headers.forEach((header, column) => {
    if (!header.textContent.trim()) return;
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
}

function applySearch(listing) {
  const [query, rows] = [listing.querySelector("input").value.trim(), all(".items > tbody", listing)];
  const words = query.toLowerCase().split(/\s+/);
  rows.forEach((row) => (row.hidden = !words.every((word) => row.dataset.search.toLowerCase().includes(word))));
  const notice = listing.querySelector(".filtered");
  notice.hidden = !query;
  notice.textContent = `Filtered by “${query}”: ${rows.filter((row) => !row.hidden).length} of ${rows.length} shown.`;
}

function reveal(address) {
  const row = document.getElementById(address.slice(1));
  const listing = row?.closest(".listing");
  if (!listing) return;
  if (row.hidden) {
    listing.querySelector("input").value = "";
    applySearch(listing);
  }
  [row.querySelector("details"), row.closest("details")].forEach((details) => details && (details.open = true));
  row.scrollIntoView();
}

for (const listing of all(".listing")) {
  enableSorting(listing.querySelector(".items"));
  listing.querySelector(".search").hidden = false;
  listing.addEventListener("input", () => applySearch(listing));
}
// A browser may put text back in an input without saying so.
addEventListener("pageshow", () => all(".listing").forEach(applySearch));
addEventListener("hashchange", () => reveal(location.hash));
// A link to the current address changes no hash.
addEventListener("click", ({ target }) => target.closest("a")?.hash === location.hash && reveal(location.hash));
reveal(location.hash);

const openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint.push(...all("details.printed:not([open])"));
  openedForPrint.forEach((details) => (details.open = true));
});
addEventListener("afterprint", () => openedForPrint.splice(0).forEach((details) => (details.open = false)));
