// One scope's joins, drawn from the grid that diagram.py lays out.

const NODE_HEIGHT = 40;
const LANE_HEIGHT = 64;
const COLUMN_GAP = 104;
const LETTER_WIDTH = 7.3;
const MAX_LETTERS = 24;
const SIDES = { one: "1", many: "N" };
const EDGE_WORDS = { query_defect: "wrong key", unresolved: "unresolved", model_gap: "model gap" };

const clipped = (name) => (name.length > MAX_LETTERS ? `${name.slice(0, MAX_LETTERS - 1)}…` : name);
// Names that start with an underscore are the checker's own, for a source that has none.
const shownAlias = ({ table, alias }) =>
  alias.toLowerCase() === table.toLowerCase() || alias.startsWith("_") ? "" : alias;

function boxes(nodes) {
  const widths = [];
  for (const node of nodes) {
    const letters = Math.max(clipped(node.table).length, clipped(shownAlias(node)).length, 5);
    widths[node.column] = Math.max(widths[node.column] ?? 0, letters * LETTER_WIDTH + 22);
  }
  const lefts = [2];
  for (const width of widths) lefts.push(lefts.at(-1) + width + COLUMN_GAP);
  return nodes.map((node) => ({
    ...node,
    x: lefts[node.column],
    y: node.lane * LANE_HEIGHT + NODE_HEIGHT / 2 + 6,
    width: widths[node.column],
  }));
}

function drawNode(box) {
  const alias = shownAlias(box);
  const x = box.x + box.width / 2;
  const top = box.y - NODE_HEIGHT / 2;
  return svg(
    "g",
    { class: "node" },
    svg("title", {}, box.table),
    svg("rect", { x: box.x, y: top, width: box.width, height: NODE_HEIGHT, rx: 7 }),
    svg("text", { x, y: box.y + (alias ? -2 : 4) }, clipped(box.table)),
    alias && svg("text", { x, y: box.y + 12, class: "alias" }, clipped(alias)),
  );
}

const edgeWord = (edge) =>
  edge.multiplies
    ? "repeats rows"
    : (EDGE_WORDS[edge.grade] ?? { outer: "outer", semi: "filters" }[edge.kind]);

// Above a level edge, beside a loop, and otherwise above the box that the edge leads to.
function wordPlace(from, to) {
  const [x, y] = [(from.x + to.x) / 2, (from.y + to.y) / 2];
  if (from.outward === to.outward) return { x: x + COLUMN_GAP / 2, y: y + 4 };
  if (Math.abs(from.y - to.y) < NODE_HEIGHT / 2) return { x, y: y - 10 };
  const end = from.x > to.x ? from : to;
  return { x: end.x + 16, y: end.y - NODE_HEIGHT / 2 - 5 };
}

// Where each edge meets each of its boxes. Edges that share a side are spread along it.
function anchors(edges, placed) {
  const sides = new Map();
  const found = edges.map((edge) =>
    edge.ends.map((end, n) => {
      const [box, other] = [placed[end], placed[edge.ends[1 - n]]];
      const outward = other.column < box.column ? -1 : 1;
      const anchor = { x: box.x + (outward > 0 ? box.width : 0), y: box.y, outward, to: other.y };
      const key = `${end} ${outward}`;
      sides.set(key, [...(sides.get(key) ?? []), anchor]);
      return anchor;
    }),
  );
  for (const shared of sides.values()) {
    const step = Math.min(16, (NODE_HEIGHT - 8) / Math.max(1, shared.length - 1));
    shared.sort((a, b) => a.to - b.to);
    shared.forEach((anchor, n) => (anchor.y += (n - (shared.length - 1) / 2) * step));
  }
  return found;
}

function drawEdge(edge, [from, to]) {
  const pulled = ({ x, y, outward }) => [x + outward * COLUMN_GAP * 0.55, y];
  const curve = [[from.x, from.y], pulled(from), pulled(to), [to.x, to.y]];
  const word = edgeWord(edge);
  const side = (end, n) =>
    svg("text", { x: end.x + end.outward * 10, y: end.y + 4, class: "side" }, SIDES[edge.sides[n]]);
  const grade = edge.multiplies ? "query_defect multiplies" : edge.grade;
  return svg(
    "g",
    { class: `edge ${grade}${["outer", "semi"].includes(edge.kind) ? " dashed" : ""}` },
    svg("title", {}, edge.predicate ?? "no condition"),
    svg("path", { d: `M${curve[0]} C${curve.slice(1).join(" ")}` }),
    [from, to].map(side),
    word && svg("text", wordPlace(from, to), word),
  );
}

function describeEdge(edge, nodes) {
  const end = (index, n) => `${nodes[index].table} (${edge.sides[n] ?? "not known"})`;
  return [edge.ends.map(end).join(" to "), edgeWord(edge)].filter(Boolean).join(": ");
}

function drawDiagram({ scope, nodes, edges }) {
  const placed = boxes(nodes);
  const ends = anchors(edges, placed);
  const loops = ends.filter(([from, to]) => from.outward === to.outward);
  const width = Math.max(
    ...placed.map((box) => box.x + box.width + 2),
    ...loops.map(([from]) => from.x + COLUMN_GAP),
  );
  const height = Math.max(...placed.map((box) => box.y)) + NODE_HEIGHT / 2 + 4;
  const label = visible(edges.map((edge) => describeEdge(edge, nodes)).join("; "));
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, width, role: "img", "aria-label": label },
    edges.map((edge, n) => drawEdge(edge, ends[n])),
    placed.map(drawNode),
  );
  picture.style.minWidth = `${width * 0.7}px`; // any smaller is unreadable, so it scrolls
  const caption = scope !== "main" && html("figcaption", "", `Inside ${scope.replace(/^cte:/, "")}`);
  return html("figure", "diagram", caption, picture);
}

// The models that repeated rows came through, from the join that made them to this statement.
function drawPath(via, name, addressOf) {
  const step = (classes, title, role) => html("li", classes, html("code", "", title), html("small", "", role));
  const model = (model, n) => {
    const title = addressOf(model) ? link(addressOf(model), model) : model;
    return n ? step("", title, "passes them on") : step("origin", title, "its join repeats the rows");
  };
  const steps = [...[...via].reverse().map(model), step("end", name, "counts them all")];
  return fill(html("ol", "path", steps), { "aria-label": "The path of the repeated rows" }, []);
}
