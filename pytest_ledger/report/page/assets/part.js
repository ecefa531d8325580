// One part: what was found, how much it matters, the fix, and what backs it.

const familyOf = (part) => part.id.split(":", 1)[0];
const fallsShort = (part) => SHORTFALLS.includes(part.grade);

function partEntry(part, row) {
  const { facts = [], prose = [], via = [], alternatives = [], proofs, declared } = part;
  const remark = ([where, text]) => html("blockquote", "", html("cite", "", where), text);
  const alternative = (change, n) => changePanel("alternative", n ? "Or" : "You may mean", "Copy", change);
  const proof = () => [
    declared && codePanel("proof", "The model declares", "Copy", declared, html("pre", "sql", declared)),
    proofs.map(proofEntry),
  ];
  return html(
    "article",
    `part ${part.grade}${part.stands_out ? " prominent" : ""}`,
    html(
      "p",
      "name",
      (fallsShort(part) || part.stands_out) && badge(part.grade),
      html("code", "", [part.id, ...part.also].join(", ")),
    ),
    html("p", "note", part.note),
    typeof part.accepted === "string" && html("p", "quiet", `The baseline accepts this defect. ${part.accepted}`),
    part.place && html("p", "source", part.place),
    part.size && html("p", "size", meter(part.weight), part.size),
    via.length > 0 && drawPath(via, rowName(row), addressOfModel),
    part.advice && html("p", "advice", html("b", "", "What to do: "), part.advice),
    part.fixed && row.fix && fixEntry(part, row),
    alternatives.map(alternative),
    html(
      "div",
      "backing",
      (proofs.length > 0 || declared) && disclosure("", "Proof", proof),
      facts.length > 0 && disclosure("", "Details", () => factList("facts", facts)),
      prose.length > 0 && disclosure("", "The model says", () => prose.map(remark)),
    ),
  );
}

// A statement has one fix for all its defects.
function fixEntry(part, row) {
  return part === row.parts.find((each) => each.fixed)
    ? changePanel("fix", "A fix that was run against your data", "Copy the fixed SQL", row.fix)
    : html("p", "quiet", "The fix above mends this too.");
}

function changePanel(classes, title, label, { sql, hunks }) {
  return codePanel(classes, title, label, sql, diffBlock(hunks));
}

function proofEntry({ sql, counts }) {
  const result = factList("counts", counts);
  return sql ? codePanel("proof", "Run this to see for yourself", "Copy", sql, [sqlBlock(sql), result]) : result;
}

// How much of the answer is off, at a glance.
function meter(weight) {
  if (weight === null) return null;
  const bar = html("span");
  bar.style.width = `${Math.max(weight, 4)}%`;
  return fill(html("span", "meter", bar), { "aria-hidden": true }, []);
}
