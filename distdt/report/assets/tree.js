"use strict";
// Browses one tree, or two side by side. A *position* is a path of child numbers from the root,
// and holds a node of each tree, or -1. Only the rows in sight are in the document.
// Users' text reaches the page as text nodes alone.

const ROW_HEIGHT = 28, INDENT = 16, MAX_INDENTS = 24, ROWS_IN_SIGHT = 21, VALUES_A_ROW = 40;
const byId = (id) => document.getElementById(id);
const views = JSON.parse(byId("views").textContent);
const count = (number) => number.toLocaleString("en-US");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

let view, trees, positions, rows, selected;

function element(tag, className, ...content) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...content);
  return made;
}

function swatch(colour, text) {
  const square = element("i", "");
  square.style.background = colour;
  return element("span", "", square, text);
}

function loadTree(index) {
  const tree = JSON.parse(byId(`tree${index}`).textContent);
  let next = 1;
  tree.firstChild = tree.children.map((n) => (next += n) - n);
  return tree;
}

function classCounts(tree, node) {
  const start = tree.countStarts[node], places = tree.countClasses.slice(start, tree.countStarts[node + 1]);
  return places.map((place, i) => {
    const text = tree.shares[tree.countShares[start + i]];
    return { place, text, share: parseFloat(text) / 100 };
  });
}

// A list of values stands in a text as their numbers, between two NULs.
function spelled(tree, text, most = Infinity) {
  return text.replace(/\0(.*?)\0/, (_, numbers) => {
    const places = numbers.split(","), rest = places.length - most;
    return places.slice(0, most).map((n) => tree.values[n]).join(", ") + (rest > 0 ? ` and ${count(rest)} more` : "");
  });
}

const labelOf = (tree, node, most) => (tree.items ? spelled(tree, tree.items[node], most) : tree.classes[tree.label[node]]);
const questionOf = (tree, node) => tree.names[tree.feature[node]];
const conditionOf = (side, position, most) => [
  questionOf(trees[side], position.parent.nodes[side]),
  spelled(trees[side], trees[side].answer[position.nodes[side]], most),
];

// A node's clause covers every test of one column above it, so the deepest for each column is kept.
function ruleOf(side, position) {
  const tree = trees[side], path = [], clauses = new Map();
  for (let at = position; at.parent; at = at.parent) path.push(at);
  for (const at of path.reverse()) clauses.set(tree.feature[at.parent.nodes[side]], tree.clause[at.nodes[side]]);
  return [...clauses.values()].map((clause) => spelled(tree, clause)).join(" AND ");
}

// In preorder, so that a position's subtree is the stretch from it up to its `end`.
function listPositions() {
  const differing = new Set(view.differing), list = [];
  const stack = [{ nodes: trees.map(() => 0), parent: null, depth: 0 }];
  while (stack.length) {
    const position = stack.pop(), { nodes, parent } = position;
    const widths = nodes.map((node, side) => (node < 0 ? 0 : trees[side].children[node]));
    position.index = list.length;
    position.end = list.push(position);
    position.width = Math.max(...widths);
    position.differs = Boolean(parent?.differs) || differing.has(nodes[0]);
    position.parts = position.differs && !parent?.differs;
    position.open = false;
    for (let branch = position.width - 1; branch >= 0; branch--) {
      const below = nodes.map((n, side) => (branch < widths[side] ? trees[side].firstChild[n] + branch : -1));
      stack.push({ nodes: below, parent: position, depth: position.depth + 1 });
    }
  }
  for (let i = list.length - 1; i > 0; i--) list[i].parent.end = Math.max(list[i].parent.end, list[i].end);
  return list;
}

function childrenOf(position) {
  const children = [];
  for (let i = position.index + 1; i < position.end; i = positions[i].end) children.push(positions[i]);
  return children;
}

// Opens the nodes with most rows first, until the window is full.
function openLargest() {
  const size = (position) => Math.max(...position.nodes.map((n, side) => trees[side].rows[n] ?? 0));
  const closed = [positions[0]];
  for (let shown = 1; closed.length; ) {
    const position = closed.sort((a, b) => size(a) - size(b)).pop();
    if (position.parent && shown + position.width > ROWS_IN_SIGHT) continue;
    position.open = true;
    shown += position.width;
    for (const child of childrenOf(position)) if (child.width && shown < ROWS_IN_SIGHT) closed.push(child);
  }
}

function nodeElement(position, side) {
  const tree = trees[side], node = position.nodes[side];
  if (node < 0) return element("div", "node");
  const indent = element("span", "indent");
  indent.style.width = `${Math.min(position.depth, MAX_INDENTS) * INDENT}px`;
  const handle = tree.children[node] ? (position.open ? "▾" : "▸") : "";
  const condition = element("span", "condition", `All ${tree.items ? "items" : "rows"}`);
  if (position.parent) {
    const [name, answer] = conditionOf(side, position, VALUES_A_ROW);
    condition.replaceChildren(element("b", "", name), ` ${answer}`);
    condition.title = condition.textContent;
  }
  let outcome = "";
  if (tree.feature[node] < 0) {
    outcome = element("span", "label", labelOf(tree, node, VALUES_A_ROW));
    if (tree.colours) outcome.style.background = `${tree.colours[tree.label[node]]}38`;
  } else if (!position.open || position.parts || !tree.children[node]) {
    outcome = element("span", "next", `then ${questionOf(tree, node)}`);
  }

  const bar = element("span", "bar");
  const parts = tree.items ? [{ share: tree.rows[node] / tree.rows[0] }] : classCounts(tree, node);
  let edge = 0;
  const stops = parts.map(
    ({ place, share }) => `${tree.colours?.[place] ?? "var(--accent)"} 0 ${(edge += 100 * share)}%`,
  );
  bar.style.background = `linear-gradient(90deg, ${stops.join()}, var(--rule) 0)`;
  return element(
    "div", "node", indent, element("span", "handle", handle),
    element("span", "words", condition, outcome),
    element("span", "size number", count(tree.rows[node])), bar,
  );
}

function paint() {
  const first = Math.max(0, Math.floor(byId("rows").scrollTop / ROW_HEIGHT) - ROWS_IN_SIGHT);
  const shown = rows.slice(first, first + 3 * ROWS_IN_SIGHT).map((position, offset) => {
    const row = element("div", "row", ...trees.map((_, side) => nodeElement(position, side)));
    row.classList.toggle("differs", position.differs);
    row.classList.toggle("parts", position.parts);
    row.style.top = `${(first + offset) * ROW_HEIGHT}px`;
    Object.assign(row, { id: `row${position.index}`, role: "treeitem", ariaLevel: position.depth + 1 });
    row.ariaSelected = position === selected;
    if (position.width) row.ariaExpanded = position.open;
    row.onclick = (event) => {
      if (position === selected || !position.open || event.target.matches(".handle")) {
        position.open = !position.open;
      }
      select(position);
    };
    return row;
  });
  byId("canvas").replaceChildren(...shown);
}

function detailsElement(side) {
  const tree = trees[side], node = selected.nodes[side];
  if (node < 0) return element("div", "caption", "This tree has no node here.");
  const facts = [`Node ${node}`, `depth ${count(selected.depth)}`];
  facts.push(counted(tree.rows[node], tree.items ? "item" : "row"));
  if (tree.feature[node] < 0) facts.push(`${tree.items ? "names" : "predicts"} ${labelOf(tree, node)}`);
  else facts.push(`tests ${questionOf(tree, node)}`);
  if (tree.score?.[node]) {
    facts.push(`score ${tree.score[node]}${tree.unproven.includes(node) ? "" : ", proven best"}`);
  }
  const shares = (tree.items ? [] : classCounts(tree, node)).sort((a, b) => b.share - a.share);
  return element(
    "div", "",
    element("p", "caption", facts.join(" · ")),
    element("p", "path", ruleOf(side, selected)),
    element("p", "legend", ...shares.map(({ place, text }) => swatch(tree.colours[place], `${tree.classes[place]} ${text}`)),
      tree.isWeighted ? "by weight" : ""),
  );
}

function select(position) {
  selected = position;
  for (let above = position.parent; above; above = above.parent) above.open = true;
  rows = [];
  for (let i = 0; i < positions.length; i = positions[i].open ? i + 1 : positions[i].end) rows.push(positions[i]);
  byId("canvas").style.height = `${rows.length * ROW_HEIGHT}px`;
  const frame = byId("rows"), top = rows.indexOf(position) * ROW_HEIGHT;
  if (top < frame.scrollTop || top + ROW_HEIGHT > frame.scrollTop + frame.clientHeight) {
    frame.scrollTop = top - frame.clientHeight / 2;
  }
  frame.setAttribute("aria-activedescendant", `row${position.index}`);
  byId("details").replaceChildren(...trees.map((_, side) => detailsElement(side)));
  paint();
}

function selectNext(isWanted) {
  const wanted = positions.filter(isWanted);
  const next = wanted.find((position) => position.index > selected.index) ?? wanted[0];
  if (next) {
    next.open ||= next.parts;
    select(next);
  }
  return next ? `${count(wanted.indexOf(next) + 1)} of ${count(wanted.length)}` : "none";
}

function setStatus(more = "") {
  const partings = positions.filter((position) => position.parts).length;
  const words = [];
  if (trees.length === 1) words.push(`${counted(positions.length, "node")}. Click one to see its path.`);
  else if (view.qTree === "1") words.push("The trees are identical.");
  else words.push(`Q_tree = ${view.qTree}. The trees part at ${counted(partings, "place")}, marked in orange.`);
  if (view.depth !== null) words.push(`Only the levels down to ${count(view.depth)} fit this page.`);
  byId("status").textContent = [...words, more].join(" ");
  byId("difference").hidden = !partings;
}

function showView(index) {
  view = views[index];
  trees = view.trees.map(loadTree);
  positions = listPositions();
  byId("names").replaceChildren(...(trees.length > 1 ? view.names.map((name) => element("div", "", name)) : []));
  byId("classes").replaceChildren(...(trees[0].classes ?? []).map((name, i) => swatch(trees[0].colours[i], name)));
  setStatus();
  openLargest();
  const firstParting = positions.reduce((a, b) => (b.parts && (!a || b.depth < a.depth) ? b : a), null);
  if (firstParting) firstParting.open = true;
  select(firstParting ?? positions[0]);
}

function setAllOpen(open) {
  for (const position of positions) position.open = open || !position.parent;
  select(open ? selected : positions[0]);
}

byId("view").onchange = (event) => showView(event.target.selectedIndex);
byId("expand").onclick = () => setAllOpen(true);
byId("collapse").onclick = () => setAllOpen(false);
byId("difference").onclick = () => setStatus(`Difference: ${selectNext((position) => position.parts)}.`);
byId("rows").onscroll = paint;
byId("rows").onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1, ArrowRight: 0, ArrowLeft: 0 }[event.key];
  if (step === undefined) return;
  event.preventDefault();
  if (event.key === "ArrowLeft" && !(selected.open && selected.width)) return select(selected.parent ?? selected);
  if (!step) selected.open = event.key === "ArrowRight";
  select(rows[rows.indexOf(selected) + step] ?? selected);
};
byId("search").onkeydown = (event) => {
  const text = event.target.value.trim().toLowerCase();
  if (event.key !== "Enter" || !text) return;
  const mentions = (position) => position.nodes.some((node, side) => {
    if (node < 0) return false;
    const words = position.parent ? conditionOf(side, position) : [];
    if (trees[side].feature[node] < 0) words.push(labelOf(trees[side], node));
    return words.join(" ").toLowerCase().includes(text);
  });
  setStatus(`Found: ${selectNext(mentions)}.`);
};
showView(byId("view").selectedIndex);
