// The page: its controls, and the list that they narrow, drawn a batch at a time.

const BATCH = 50;
const state = { filter: null, matches: [], shown: 0 };

// `opened` lists the rows to open. Without it, the worst defect or the only match opens.
function showMore(count = BATCH, opened = null) {
  const { view, kind } = state.filter;
  const batch = state.matches.slice(state.shown, state.shown + count);
  const opens = (item) =>
    opened?.includes(item.number) ??
    (item === state.matches[0] && (state.matches.length === 1 || ["query_defect", "differs"].includes(item.verdict)));
  const cards = batch.map((item) => VIEWS[view].draw(item, kind, opens(item)));
  byId("list").append(...cards);
  state.shown += batch.length;
  const left = state.matches.length - state.shown;
  byId("more").hidden = left === 0;
  byId("more").textContent = `Show ${Math.min(left, BATCH)} more of ${figure(left)}`;
  return cards;
}

function show(filter, place = null) {
  const view = VIEWS[filter.view];
  if (filter.view !== state.filter?.view) drawKinds(view);
  byId("family").value = filter.kind;
  if (byId("family").selectedIndex < 0) byId("family").value = filter.kind = "";
  if (byId("search").value !== filter.search) byId("search").value = filter.search;
  Object.assign(state, { filter, matches: matching(filter), shown: 0 });
  const all = counted(view.items.length, view.noun);
  const narrowed = state.matches.length < view.items.length;
  byId("count").textContent = narrowed ? `${figure(state.matches.length)} of ${all}` : all;
  byId("about").textContent = view.about ?? "";
  for (const button of document.querySelectorAll("button[value]")) {
    button.setAttribute("aria-pressed", [filter.view, filter.verdict].includes(button.value));
  }
  byId("list").replaceChildren();
  showMore(place?.shown, place?.opened);
}

function drawKinds(view) {
  const counts = new Map();
  for (const kind of view.items.flatMap((item) => [...new Set(view.families(item))])) {
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
  }
  const option = (kind) => new Option(visible(`${kind} (${figure(counts.get(kind))})`), kind);
  byId("family").replaceChildren(new Option("Every kind", ""), ...[...counts.keys()].sort().map(option));
}

// Another view is a step that Back undoes. Narrowing the same one is not.
function change(fields) {
  const filter = { ...state.filter, ...fields };
  if (filter.view !== state.filter.view) {
    rememberPlace();
    history.pushState(null, "", addressOf(filter));
  } else {
    history.replaceState(null, "", addressOf(filter));
  }
  show(filter);
}

function rememberPlace() {
  const opened = [...document.querySelectorAll(".row[open]")].map((card) => card.dataset.row);
  history.replaceState({ shown: state.shown, opened, top: scrollY }, "");
}

function followAddress() {
  show(filterOf(location.hash), history.state);
  scrollTo(0, history.state?.top ?? 0);
}

function button(value, classes, fields, ...content) {
  const element = fill(html("button", classes, content), { type: "button", value }, []);
  element.addEventListener("click", () => {
    const wanted = fields();
    const sameView = wanted.view === state.filter.view;
    const search = /^row \d+$/.test(state.filter.search) ? "" : state.filter.search;
    change({ search, kind: sameView ? state.filter.kind : "", ...wanted });
  });
  return element;
}

function drawControls() {
  for (const grade of Object.keys(GRADES).filter((grade) => GRADES[grade].meaning)) {
    const count = run.rows.filter((row) => row.verdict === grade).length;
    if (["differs", "accepted"].includes(grade) && !count) continue;
    const content = [html("b", "", figure(count)), badge(grade), html("small", "", GRADES[grade].meaning)];
    const toggled = () => ({ view: "rows", verdict: state.filter.verdict === grade ? "" : grade });
    byId("verdicts").append(button(grade, `tile ${grade}${count ? "" : " empty"}`, toggled, content));
    if (count) byId("bar").appendChild(html("span", grade)).style.flexGrow = count;
  }
  for (const [view, { name, items }] of Object.entries(VIEWS)) {
    byId("views").append(button(view, "", () => ({ view, verdict: "" }), name, html("small", "", figure(items.length))));
  }
  if (run.problems.length > 0) {
    const lines = firstFew(run.problems, 3, (problem) => html("p", "", problem));
    byId("problems").append(html("div", "card group unresolved", html("h3", "", "Could not be read"), lines));
  }
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, textarea")) return;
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

history.scrollRestoration = "manual";
drawControls();
byId("fallback").remove();
document.querySelector("main").hidden = false;
byId("search").addEventListener("input", (event) => change({ search: event.target.value }));
byId("family").addEventListener("change", (event) => change({ kind: event.target.value }));
byId("more").addEventListener("click", () => showMore()[0].querySelector("summary, a").focus());
addEventListener("keydown", onKey);
addEventListener("click", (event) => event.target.closest("a") && rememberPlace());
addEventListener("scrollend", rememberPlace);
addEventListener("popstate", () => {
  followAddress();
  if (!history.state) byId("list").querySelector("summary, a")?.focus({ preventScroll: true });
});
followAddress();
