// One row: a line to scan, which opens into its SQL, its joins and its parts.

const familyOf = (part) => part.id.split(":", 1)[0];
const rowName = (row) => row.name ?? `row ${row.number}`;
const fallsShort = (part) => SHORTFALLS.includes(part.grade);
const block = (title, ...content) => html("section", "", html("h3", "", title), content);

// `lead` is the part that the closed row shows.
function rowCard(row, lead, open) {
  const others = row.parts.filter((part) => part !== lead && fallsShort(part)).length;
  const title = [
    badge(row.verdict),
    html(
      "span",
      "headline",
      html("strong", "", row.question?.trim() || rowName(row)),
      lead
        ? html("span", "lead", lead.note)
        : html("code", "lead", row.sql.slice(0, 300)),
    ),
    html(
      "span",
      "aside",
      html("span", "where", row.question?.trim() ? rowName(row) : row.name && `row ${row.number}`),
      others > 0 && html("small", "", `+${counted(others, "part")}`),
    ),
  ];
  const card = disclosure(`card row ${row.verdict}`, title, () => rowBody(row), open);
  card.dataset.row = row.number;
  return card;
}

function rowBody(row) {
  const short = row.parts.filter(fallsShort);
  const noted = row.parts.filter((part) => part.grade === "noted");
  const held = row.parts.filter((part) => part.grade === "confirmed");
  const statement = sqlBlock(row.sql, short);
  requestAnimationFrame(() => scrollToMark(statement));

  // Pointing at a part, or tabbing into it, marks that part alone.
  const mark = (parts) => statement.replaceChildren(markedSql(row.sql, parts));
  const linked = (part) => {
    const element = partEntry(part, part === short[0] && part.grade === "query_defect");
    if (part.spans.length === 0) return element;
    for (const event of ["mouseenter", "focusin"]) {
      element.addEventListener(event, () => {
        mark([part]);
        scrollToMark(statement);
      });
    }
    for (const event of ["mouseleave", "focusout"]) {
      element.addEventListener(event, () => mark(short));
    }
    return element;
  };

  const link = fill(html("a", "", `row ${row.number}`), { href: `#row-${row.number}` }, []);
  return html(
    "div",
    "body",
    html(
      "div",
      "",
      block(
        "Statement",
        row.sql ? statement : html("p", "quiet", "The run does not hold this statement."),
        html("p", "source", link, row.source && ` · ${row.source}`),
      ),
      row.diagrams.length > 0 && block("Joins", firstFew(row.diagrams, 6, drawDiagram)),
      row.answer.length > 0 && block("Answer", factList("counts", row.answer)),
      row.citation.length > 0 && block("Source of the expected value", factList("facts", row.citation)),
      row.words && block("Comment", html("blockquote", "", row.words)),
    ),
    short.length > 0 && html("div", "attention", block("Needs attention", firstFew(short, 20, linked))),
    html(
      "div",
      "",
      noted.length > 0 &&
        html("section", "notes", html("h3", "", "Noted, not judged"), firstFew(noted, 3, linked)),
      held.length > 0 &&
        disclosure(
          "held",
          `${counted(held.length, "part")} confirmed`,
          () => firstFew(held, 50, (part) => partEntry(part)),
          short.length === 0,
        ),
    ),
  );
}

function partEntry(part, isLead = false) {
  const { facts = [], prose = [], proofs } = part;
  const remark = ([where, text]) => html("blockquote", "", html("cite", "", where), text);
  const counts = isLead ? proofs.slice(0, 2).map((proof) => factList("counts", proof.counts)) : [];
  return html(
    "article",
    `part ${part.grade}`,
    html("p", "name", fallsShort(part) && badge(part.grade), html("code", "", part.id)),
    html("p", "note", part.note),
    part.fix && html("p", "fix", html("b", "", "To do "), part.fix),
    counts,
    html(
      "div",
      "backing",
      proofs.length > 0 && disclosure("", "Proof", () => proofs.map(proofEntry)),
      facts.length > 0 && disclosure("", "Evidence", () => factList("facts", facts)),
      prose.length > 0 && disclosure("", "The model says", () => prose.map(remark), isLead && prose.length <= 3),
    ),
  );
}

function proofEntry({ sql, counts }) {
  return html("div", "proof", sql && sqlBlock(sql), factList("counts", counts));
}
