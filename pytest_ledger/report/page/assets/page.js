// The page: three lists, narrowed by the filters and drawn a batch at a time.

const BATCH = 50;

function unpack(table) {
  const values = [];
  for (const entry of table) {
    if (!Array.isArray(entry)) {
      values.push(entry);
      continue;
    }
    const items = entry.slice(1).map((place) => values[place]);
    const keys = values[entry[0]];
    values.push(keys ? Object.fromEntries(keys.map((key, n) => [key, items[n]])) : items);
  }
  return values.at(-1);
}

const byId = (id) => document.getElementById(id);
const run = unpack(JSON.parse(byId("data").textContent));
const rowsByNumber = new Map(run.rows.map((row) => [row.number, row]));
const state = { view: "rows", verdict: null, matches: [], shown: 0 };

// Each distinct noted fact once, in the shape of a finding.
function notedFacts() {
  const facts = new Map();
  for (const row of run.rows) {
    for (const { id, note } of row.parts.filter((part) => part.grade === "noted")) {
      const key = `${id}\n${note}`;
      if (!facts.has(key)) facts.set(key, { key: id, notes: [note], rows: [] });
      facts.get(key).rows.push(row.number);
    }
  }
  return [...facts.values()].sort((a, b) => b.rows.length - a.rows.length);
}

function groupCard(group, grade) {
  const link = (number) =>
    fill(html("a", "", rowName(rowsByNumber.get(number))), { href: `#row-${number}` }, []);
  return html(
    "article",
    `card group ${grade}`,
    html("p", "name", badge(grade), html("code", "", group.key)),
    firstFew(group.notes, 2, (note) => html("p", "note", note)),
    group.words && html("blockquote", "", group.words),
    html("div", "links", html("b", "", counted(group.rows.length, "row")), firstFew(group.rows, 12, link)),
  );
}

const groupView = (name, noun, grade, items) => ({
  name,
  noun,
  items,
  families: (group) => [group.key.split(":", 1)[0]],
  text: (group) => [
    group.key,
    group.notes,
    group.words,
    group.rows.map((number) => rowName(rowsByNumber.get(number))),
  ],
  draw: (group) => groupCard(group, grade),
});

const VIEWS = {
  rows: {
    name: "Rows",
    noun: "row",
    items: run.rows,
    families: (row) => row.parts.filter(fallsShort).map(familyOf),
    text: (row) => [
      [`row ${row.number}`, row.name, row.source, row.question, row.words, row.sql],
      [...row.answer, ...row.citation].map(([, value]) => value),
      row.parts.filter((part) => part.grade !== "confirmed").flatMap((part) => [part.id, part.note]),
    ],
    draw: (row, position) => {
      const family = byId("family").value;
      const lead = row.parts.find((part) => fallsShort(part) && (!family || familyOf(part) === family));
      const open = position === 0 && (state.matches.length === 1 || row.verdict === "query_defect");
      return rowCard(row, lead, open);
    },
  },
  findings: groupView("Findings", "finding", "model_gap", run.findings),
  noted: groupView("Noted", "noted fact", "noted", notedFacts()),
};

const searchTexts = new Map();

function searchText(view, item) {
  if (!searchTexts.has(item)) searchTexts.set(item, view.text(item).flat().join("\n").toLowerCase());
  return searchTexts.get(item);
}

function matching(view) {
  const query = byId("search").value.trim().toLowerCase();
  const [, number] = query.match(/^row (\d+)$/) ?? [];
  const words = query.split(/\s+/).filter(Boolean);
  const family = byId("family").value;
  const found = (item) =>
    number && view === VIEWS.rows
      ? item.number === number
      : words.every((word) => searchText(view, item).includes(word));
  return view.items.filter(
    (item) =>
      (!state.verdict || item.verdict === state.verdict) &&
      (!family || view.families(item).includes(family)) &&
      found(item),
  );
}

function showMore() {
  const view = VIEWS[state.view];
  const batch = state.matches.slice(state.shown, state.shown + BATCH);
  const cards = batch.map((item, n) => view.draw(item, state.shown + n));
  byId("list").append(...cards);
  state.shown += batch.length;
  const left = state.matches.length - state.shown;
  byId("more").hidden = left === 0;
  byId("more").textContent = `Show ${Math.min(left, BATCH)} more of ${figure(left)}`;
  return cards;
}

function refresh() {
  const view = VIEWS[state.view];
  Object.assign(state, { matches: matching(view), shown: 0 });
  const all = counted(view.items.length, view.noun);
  const narrowed = state.matches.length < view.items.length;
  byId("count").textContent = narrowed ? `${figure(state.matches.length)} of ${all}` : all;
  for (const button of document.querySelectorAll("button[value]")) {
    button.setAttribute("aria-pressed", [state.view, state.verdict].includes(button.value));
  }
  byId("list").replaceChildren();
  showMore();
}

function showView(name, verdict = null) {
  const view = VIEWS[name];
  const chosen = name === state.view && byId("family").value;
  Object.assign(state, { view: name, verdict });
  const counts = new Map();
  for (const family of view.items.flatMap((item) => [...new Set(view.families(item))])) {
    counts.set(family, (counts.get(family) ?? 0) + 1);
  }
  const option = (family) =>
    new Option(visible(`${family} (${figure(counts.get(family))})`), family, false, family === chosen);
  byId("family").replaceChildren(new Option("Every kind", ""), ...[...counts.keys()].sort().map(option));
  refresh();
}

// `#row-7` shows that row alone, and `#findings` a view, so both can be linked to and gone back from.
function followAddress() {
  const target = location.hash.slice(1);
  const [, number] = target.match(/^row-(\d+)$/) ?? [];
  byId("search").value = number ? `row ${number}` : "";
  byId("family").value = "";
  showView(Object.hasOwn(VIEWS, target) ? target : "rows");
}

function button(value, classes, verdict, ...content) {
  const element = fill(html("button", classes, content), { type: "button", value }, []);
  element.addEventListener("click", () => {
    const view = verdict ? "rows" : value;
    if (/^row \d+$/.test(byId("search").value)) byId("search").value = "";
    history.replaceState(null, "", `#${view}`);
    showView(view, verdict === state.verdict ? null : verdict);
  });
  return element;
}

function drawControls() {
  for (const grade of [...SHORTFALLS, "confirmed"]) {
    const count = run.rows.filter((row) => row.verdict === grade).length;
    const content = [html("b", "", figure(count)), badge(grade), html("small", "", GRADES[grade].meaning)];
    byId("verdicts").append(button(grade, `tile ${grade}${count ? "" : " empty"}`, grade, content));
    if (count) byId("bar").appendChild(html("span", grade)).style.flexGrow = count;
  }
  for (const [name, view] of Object.entries(VIEWS)) {
    byId("views").append(button(name, "", null, view.name, html("small", "", figure(view.items.length))));
  }
  if (run.problems.length > 0) {
    const lines = firstFew(run.problems, 3, (problem) => html("p", "", problem));
    byId("problems").append(html("div", "card group unresolved", html("h3", "", "Not read"), lines));
  }
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const step = { j: "nextElementSibling", k: "previousElementSibling" }[event.key];
  if (event.key === "/") {
    event.preventDefault();
    byId("search").select();
  } else if (step) {
    const current = event.target.closest(".row");
    if (current && event.key === "j" && !current[step]) showMore();
    (current ? current[step] : byId("list").querySelector(".row"))?.firstElementChild.focus();
  }
}

drawControls();
byId("fallback").remove();
document.querySelector("main").hidden = false;
byId("search").addEventListener("input", refresh);
byId("family").addEventListener("change", refresh);
byId("more").addEventListener("click", () => showMore()[0].querySelector("summary, a").focus());
addEventListener("keydown", onKey);
addEventListener("hashchange", () => {
  followAddress();
  byId("list").querySelector("summary, a")?.focus();
});
followAddress();
