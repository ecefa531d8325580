// Building elements. Text only ever becomes a text node.

const GRADES = {
  query_defect: { name: "Defect", icon: "✕", meaning: "The statement is wrong" },
  differs: { name: "Answer differs", icon: "≠", meaning: "Two answers disagree" },
  accepted: { name: "Accepted", icon: "–", meaning: "The baseline lists its defects" },
  unresolved: { name: "Unresolved", icon: "?", meaning: "Not fully checked" },
  model_gap: { name: "Model gap", icon: "+", meaning: "The model lacks something" },
  confirmed: { name: "Confirmed", icon: "✓", meaning: "Every check passed" },
  noted: { name: "Note", icon: "i" },
};
const SHORTFALLS = ["query_defect", "unresolved", "model_gap"];

// Control characters, and those that reorder the text around them.
const UNPRINTABLE = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

function visible(text) {
  const escape = (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/\r\n?/g, "\n").replace(UNPRINTABLE, escape);
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat(2)) {
    if (child) element.append(typeof child === "string" ? visible(child) : child);
  }
  return element;
}

function html(tag, classes, ...children) {
  return fill(document.createElement(tag), classes ? { class: classes } : {}, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const figure = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

function badge(grade) {
  const icon = fill(html("i", "", GRADES[grade].icon), { "aria-hidden": true }, []);
  return html("span", `badge ${grade}`, icon, GRADES[grade].name);
}

const link = (address, text) => fill(html("a", "", text), { href: address }, []);
const block = (title, ...content) => html("section", "", html("h3", "", title), content);

function copyButton(label, text) {
  const button = fill(html("button", "copy", label), { type: "button", "aria-live": "polite" }, []);
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      const field = fill(html("textarea"), { readonly: "", "aria-label": "Text to copy" }, []);
      field.value = text;
      button.closest(".code").append(field);
      field.select();
      field.addEventListener("blur", () => field.remove());
      button.textContent = "Selected, ready to copy";
    }
    setTimeout(() => (button.textContent = label), 2000);
  });
  return button;
}

// Code under a bar that says what it is, and copies `text`.
function codePanel(classes, title, label, text, content) {
  const bar = html("div", "bar", html("span", "", title), copyButton(label, text));
  return html("div", `code ${classes}`, bar, content);
}

// A disclosure whose content is built when it first opens.
function disclosure(classes, title, build, open = false) {
  const details = html("details", classes, html("summary", "", title));
  const ensure = () => details.children.length === 1 && fill(details, {}, [build()]);
  details.addEventListener("toggle", ensure);
  if (open) {
    details.open = true;
    ensure();
  }
  return details;
}

// The first few of a list, and the others on request.
function firstFew(items, limit, draw) {
  const others = items.slice(limit);
  const rest = () => firstFew(others, 200, draw);
  return [
    ...items.slice(0, limit).map(draw),
    others.length > 0 && disclosure("others", `${figure(others.length)} more`, rest),
  ];
}

function factList(classes, facts) {
  const entry = ([name, value]) => html("div", "", html("dt", "", name), html("dd", "", value));
  return facts.length > 0 && html("dl", classes, facts.map(entry));
}
