// SQL as written, lightly coloured, with parts marked in place.

const KEYWORDS = `select from where join inner left right full outer cross on using group order by
  having qualify limit offset with as and or not in exists between like ilike is null case when then
  else end union intersect except all distinct over partition asc desc`.split(/\s+/);
const TOKENS = new RegExp(
  String.raw`(--.*|/\*[^]*?(?:\*/|$))|('[^']*')|"[^"]*"|\b(${KEYWORDS.join("|")})\b`,
  "gi",
);
const TOKEN_CLASSES = ["", "comment", "string", "keyword"];

function tokenKinds(sql) {
  const kinds = new Uint8Array(sql.length);
  for (const found of sql.matchAll(TOKENS)) {
    const kind = found[1] ? 1 : found[2] ? 2 : found[3] ? 3 : 0;
    kinds.fill(kind, found.index, found.index + found[0].length);
  }
  return kinds;
}

// For each position, the part to mark there, counted from 1. Earlier parts win.
function owners(sql, parts) {
  const offsets = [0]; // spans count characters, and an emoji takes two places in a string
  for (const character of sql) offsets.push(offsets.at(-1) + character.length);
  const owner = new Uint32Array(sql.length);
  for (let index = parts.length; index > 0; index--) {
    for (const [start, end] of parts[index - 1].spans) {
      owner.fill(index, offsets[start], offsets[end]);
    }
  }
  return owner;
}

// The stretches of equal values between two positions.
function* stretches(values, start, end) {
  for (let position = start + 1; position <= end; position++) {
    if (position === end || values[position] !== values[start]) {
      yield [start, position, values[start]];
      start = position;
    }
  }
}

function markedSql(sql, parts) {
  const kinds = tokenKinds(sql);
  const coloured = (from, to) =>
    Array.from(stretches(kinds, from, to), ([start, end, kind]) =>
      kind ? html("span", TOKEN_CLASSES[kind], sql.slice(start, end)) : sql.slice(start, end),
    );
  const pieces = Array.from(stretches(owners(sql, parts), 0, sql.length), ([start, end, owner]) => {
    if (!owner) return coloured(start, end);
    const { grade, note } = parts[owner - 1];
    return fill(html("mark", grade, coloured(start, end)), note ? { title: visible(note) } : {}, []);
  });
  return html("code", "", pieces);
}

function sqlBlock(sql, parts = []) {
  return fill(html("pre", "sql"), { tabindex: 0 }, [markedSql(sql, parts)]);
}

function diffBlock(hunks) {
  const line = ({ sign, number, text, changed }) => {
    const row = html("div", { "-": "gone", "+": "come" }[sign], markedSql(text, [{ spans: changed }]));
    return fill(row, { "data-margin": `${number} ${sign}` }, []);
  };
  const lines = hunks.map((hunk) => html("div", "hunk", hunk.map(line)));
  return fill(html("div", "sql diff", lines), { tabindex: 0 }, []);
}

function scrollToMark(block) {
  const mark = block.querySelector("mark.query_defect") ?? block.querySelector("mark");
  if (mark) block.scrollTop = mark.offsetTop - block.clientHeight / 3;
}
