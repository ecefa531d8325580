// One statement: a line to scan, which opens into its faults, its SQL and its joins.

const rowName = (row) => row.name ?? `row ${row.number}`;
const needsAttention = (part) => fallsShort(part) || part.stands_out;

// `lead` is the part that the closed row shows.
function rowCard(row, lead, open) {
  const others = row.parts.filter((part) => part !== lead && part.stands_out).length;
  const said = row.verdict === "differs" ? row.answer.trouble : lead?.note;
  const question = row.question?.trim();
  const title = [
    badge(row.verdict),
    html(
      "span",
      "headline",
      html("strong", "", question || rowName(row)),
      said ? html("span", "lead", said) : html("code", "lead", row.sql.slice(0, 300)),
      lead?.size && html("span", `lead size ${lead.grade}`, meter(lead.weight), lead.size),
    ),
    html(
      "span",
      "aside",
      html("span", "where", question ? rowName(row) : row.name && `row ${row.number}`),
      others > 0 && html("small", "", `and ${figure(others)} more`),
    ),
  ];
  const card = disclosure(`card row ${row.verdict}`, title, () => rowBody(row), open);
  card.dataset.row = row.number;
  return card;
}

// A fan-out marks its aggregate, and more lightly the join behind it.
function marksOf(parts) {
  const cause = ({ causes }) => ({ spans: causes, grade: "cause", note: "This join repeats the rows." });
  const [first, rest] = [true, false].map((wanted) => parts.filter((part) => !!part.stands_out === wanted));
  return [...first, ...first.map(cause), ...rest];
}

// What is wrong comes first, which is the order that a phone shows.
function rowBody(row) {
  const urgent = row.parts.filter(needsAttention);
  const noted = row.parts.filter((part) => part.grade === "noted" && !part.stands_out && !part.routine);
  const routine = row.parts.filter((part) => part.routine);
  const held = row.parts.filter((part) => part.grade === "confirmed");
  const statement = sqlBlock(row.sql, marksOf(urgent));
  requestAnimationFrame(() => scrollToMark(statement));

  // Pointing at a part, or tabbing into it, marks that part alone.
  const mark = (parts) => statement.replaceChildren(markedSql(row.sql, marksOf(parts)));
  const linked = (part) => {
    const element = partEntry(part, row);
    if (part.spans.length === 0) return element;
    for (const event of ["mouseenter", "focusin"]) {
      element.addEventListener(event, () => {
        mark([part]);
        scrollToMark(statement);
      });
    }
    for (const event of ["mouseleave", "focusout"]) element.addEventListener(event, () => mark(urgent));
    return element;
  };

  const { answer } = row;
  const toldAlready = urgent.some((part) => part.id === "expected");
  const trouble = answer.trouble && !toldAlready && html("p", "trouble differs", answer.trouble);
  const [first, rest] = [true, false].map((wanted) => urgent.filter((part) => !!part.stands_out === wanted));
  const leading = first.length > 0 ? first : rest;
  return html(
    "div",
    "body",
    (trouble || leading.length > 0) && html("div", "attention", trouble, html("div", "", firstFew(leading, 20, linked))),
    html(
      "div",
      "statements",
      html(
        "section",
        "own",
        html("h3", "", "Statement"),
        row.sql ? statement : html("p", "quiet", "The run does not hold this statement."),
        numbers(answer.own, answer.expected, answer.own_differs),
        html("p", "source", link(`#row-${row.number}`, `row ${row.number}`), row.source && ` · ${row.source}`),
      ),
      answer.ai_statement &&
        html(
          "section",
          "ai",
          html("h3", "", "The AI's statement"),
          sqlBlock(answer.ai_statement),
          numbers(answer.ai, null, answer.ai_differs),
        ),
      row.diagrams.length > 0 && block("Joins", firstFew(row.diagrams, 6, drawDiagram)),
      row.citation.length > 0 && block("Source of the expected value", factList("facts", row.citation)),
      row.words && block("Comment", html("blockquote", "", row.words)),
    ),
    html(
      "div",
      "rest",
      leading !== rest && rest.length > 0 && block("Also found", firstFew(rest, 5, linked)),
      noted.length > 0 && html("section", "notes", html("h3", "", "Notes"), firstFew(noted, 3, linked)),
      routine.length > 0 && disclosure("routine", counted(routine.length, "routine note"), () => firstFew(routine, 20, linked)),
      held.length > 0 &&
        disclosure(
          "held",
          `${counted(held.flatMap((part) => [part, ...part.also]).length, "check")} passed`,
          () => firstFew(held, 50, (part) => partEntry(part, row)),
          urgent.length === 0 && !trouble,
        ),
    ),
  );
}

function numbers(given, expected, differs) {
  const known = [["Returns", given], ["Expected", expected]].filter(([, number]) => number);
  return factList(`counts answer${differs ? " differs" : ""}`, known);
}
