// The filter lives in the address, so it can be shared: `#rows?verdict=query_defect&kind=fan_out`.
// `#row-7` is short for a search for that row.

function filterOf(address) {
  const [, view, query] = address.match(/^#?([^?]*)\??(.*)$/s);
  const [, number] = view.match(/^row-(\d+)$/) ?? [];
  const given = new URLSearchParams(query);
  const name = Object.hasOwn(VIEWS, view) ? view : "rows";
  return {
    view: name,
    verdict: name === "rows" && Object.hasOwn(GRADES, given.get("verdict")) ? given.get("verdict") : "",
    kind: given.get("kind") ?? "",
    search: number ? `row ${number}` : (given.get("search") ?? ""),
  };
}

function addressOf({ view, ...fields }) {
  const query = new URLSearchParams(Object.entries(fields).filter(([, value]) => value)).toString();
  const [, number] = (view === "rows" && query.match(/^search=row\+(\d+)$/)) || [];
  return number ? `#row-${number}` : `#${view}${query && "?"}${query}`;
}
