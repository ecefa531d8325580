// The run, as three lists that can be searched: statements, gaps in the model, and notes.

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
const rowsByName = new Map(run.rows.map((row) => [row.name, row]));

function addressOfModel(name) {
  const row = rowsByName.get(name) ?? rowsByName.get(name.split(".").at(-1));
  return row && `#row-${row.number}`;
}

// Each distinct note once, in the shape of a finding. Those that change an answer come first.
function notedFacts() {
  const facts = new Map();
  for (const row of run.rows) {
    for (const { id, note, size, weight, routine } of row.parts.filter((part) => part.grade === "noted")) {
      const key = `${id}\n${note}\n${size}`;
      const rank = weight ?? (routine ? -2 : -1);
      if (!facts.has(key)) facts.set(key, { key: id, notes: [note, size].filter(Boolean), rows: [], rank });
      facts.get(key).rows.push(row.number);
    }
  }
  return [...facts.values()].sort((a, b) => b.rank - a.rank || b.rows.length - a.rows.length);
}

function groupCard(group, grade) {
  const rowLink = (number) => link(`#row-${number}`, rowName(rowsByNumber.get(number)));
  const entry = (text) => codePanel("addition", "For the model file", "Copy", text, html("pre", "sql", text));
  return html(
    "article",
    `card group ${grade}`,
    html("p", "name", badge(grade), group.title && html("strong", "", group.title), html("code", "", group.key)),
    firstFew(group.notes, 2, (note) => html("p", "note", note)),
    group.meaning && html("p", "meaning quiet", group.meaning),
    group.advice && html("p", "advice", html("b", "", "What to do: "), group.advice),
    firstFew(group.entries ?? [], 1, entry),
    group.words && html("blockquote", "", group.words),
    html("div", "links", html("b", "", `In ${counted(group.rows.length, "statement")}`), firstFew(group.rows, 12, rowLink)),
  );
}

const groupView = (name, noun, about, grade, items) => ({
  name,
  noun,
  about,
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
    name: "Statements",
    noun: "statement",
    items: run.rows,
    families: (row) => row.parts.filter(needsAttention).map(familyOf),
    text: (row) => [
      [`row ${row.number}`, row.name, row.source, row.question, row.words, row.sql],
      [row.answer.expected, row.answer.own, row.answer.ai, row.answer.ai_statement],
      row.citation.map(([, value]) => value),
      row.parts.filter((part) => part.grade !== "confirmed").flatMap((part) => [part.id, ...part.also, part.note]),
    ],
    draw: (row, kind, open) => {
      const lead = row.parts.find((part) => needsAttention(part) && (!kind || familyOf(part) === kind));
      return rowCard(row, lead, open);
    },
  },
  findings: groupView(
    "Model gaps",
    "gap",
    "A gap, or finding, is something that your semantic model lacks or has wrong. It does not count against the " +
      "statements that show it. The command “ledger model suggest” proposes the changes as a patch.",
    "model_gap",
    run.findings,
  ),
  noted: groupView(
    "Notes",
    "note",
    "A note is a fact that may or may not be what you meant. It never fails a run.",
    "noted",
    notedFacts(),
  ),
};

const searchTexts = new Map();

function searchText(view, item) {
  if (!searchTexts.has(item)) searchTexts.set(item, view.text(item).flat().join("\n").toLowerCase());
  return searchTexts.get(item);
}

function matching({ view: name, verdict, kind, search }) {
  const view = VIEWS[name];
  const query = search.trim().toLowerCase();
  const [, number] = query.match(/^row (\d+)$/) ?? [];
  const words = query.split(/\s+/).filter(Boolean);
  const found = (item) =>
    number && view === VIEWS.rows
      ? item.number === number
      : words.every((word) => searchText(view, item).includes(word));
  return view.items.filter(
    (item) => (!verdict || item.verdict === verdict) && (!kind || view.families(item).includes(kind)) && found(item),
  );
}
