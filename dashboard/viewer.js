// Steps through a game with no call to the server. The address keeps the move and the flip.
const STEPS = {
  ArrowLeft: -1, ArrowRight: 1, ArrowUp: -10, ArrowDown: 10, Home: -Infinity, End: Infinity,
};
const PLOT = { left: 36, right: 394, top: 8, bottom: 150, pawnLabels: 20 };
const ORDERS = ["first", "second"];

function add(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
  element.textContent = text;
  return parent.appendChild(element);
}

// Returns a function that shows the board after a move, from either side.
function drawBoard(holder, { svg, shapes, toggles, flipped }) {
  holder.innerHTML = svg; // A diagram never holds a user's text.
  const { width, height } = holder.firstChild.viewBox.baseVal;
  holder.style.setProperty("--aspect", width / height);
  const layer = add(holder.firstChild, "g", {});
  const [usual, opposite] = [toggles, flipped].map((changes) => {
    const shown = new Set();
    return changes.map((changed) => {
      changed.forEach((shape) => shown.delete(shape) || shown.add(shape));
      return [...shown];
    });
  });
  return (move, isFlipped) => {
    layer.innerHTML = (isFlipped ? opposite : usual)[move].map((at) => shapes[at]).join("");
  };
}

function drawLegend(legend, { measure, sides, key }) {
  legend.querySelector(".measure").textContent = measure;
  legend.querySelector(".key").textContent = key;
  legend.querySelectorAll("b").forEach((name, order) => {
    name.className = `by-${ORDERS[order]}`;
    name.textContent = `${sides[order]} ${order ? "╌╌" : "──"}`;
  });
}

// Returns a function that marks a move.
function drawGraph(svg, { turns, graph }, seek) {
  const right = PLOT.right - (graph.pawns.length ? PLOT.pawnLabels : 0);
  const x = (move) => PLOT.left + ((right - PLOT.left) * move) / Math.max(turns.length, 1);
  const y = (score) => PLOT.bottom - (PLOT.bottom - PLOT.top) * score;
  svg.replaceChildren();
  for (const score of [0, 0.5, 1]) {
    add(svg, "path", { class: "grid", d: `M${PLOT.left} ${y(score)}H${right}` });
    add(svg, "text", { x: PLOT.left - 5, y: y(score) + 4, "text-anchor": "end" }, `${100 * score}%`);
  }
  for (const [score, label] of graph.pawns) {
    add(svg, "path", { class: "grid faint", d: `M${PLOT.left} ${y(score)}H${right}` });
    add(svg, "text", { x: right + 5, y: y(score) + 4 }, label);
  }
  for (const [move, label] of graph.ticks) {
    add(svg, "text", { x: x(move), y: PLOT.bottom + 16, "text-anchor": "middle" }, label);
  }
  const evaluated = turns.map((turn, at) => ({ ...turn, x: x(at + 1) })).filter((turn) => "score" in turn);
  const points = (own, toDraws) => own.map((turn) => `${turn.x},${y(turn.score + toDraws * turn.draw)}`);
  graph.sides.forEach((side, order) => {
    const by = `by-${ORDERS[order]}`;
    const own = evaluated.filter((turn) => turn.side === side).map((turn) => ({ draw: 0, ...turn }));
    add(svg, "polygon", { class: `draws ${by}`, points: [...points(own, 0.5), ...points(own, -0.5).reverse()].join(" ") });
    add(svg, "polyline", { class: `curve ${by}`, points: points(own, 0).join(" ") });
    for (const turn of own.filter((turn) => turn.isMate)) {
      add(svg, "circle", { class: `mate ${by}`, cx: turn.x, cy: y(turn.score), r: 2.5 });
    }
  });
  svg.parentElement.hidden = !evaluated.length;
  svg.onpointerdown = svg.onpointermove = (event) => {
    if (event.buttons !== 1) return;
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    seek(Math.round(((at.x - PLOT.left) / (right - PLOT.left)) * turns.length));
  };
  const cursor = add(svg, "path", { class: "cursor" });
  return (move) => cursor.setAttribute("d", `M${x(move)} ${PLOT.top}V${PLOT.bottom}`);
}

// Lists the moves in pairs, each by its first number, if any. Returns a function that marks one.
function listMoves(list, { turns, graph }, seek) {
  const append = (parent, tag, textContent) =>
    parent.appendChild(Object.assign(document.createElement(tag), { textContent }));
  list.replaceChildren();
  const buttons = turns.filter((turn) => turn.number).map(({ side, number, text }, at) => {
    if (!at || side === graph.sides[0]) append(append(list, "div"), "span", number);
    const button = append(list.lastChild, "button", text);
    button.tabIndex = -1; // The arrow keys reach them, and Tab need not pass hundreds.
    button.style.gridColumn = 2 + graph.sides.indexOf(side);
    button.onclick = () => seek(at + 1);
    return button;
  });
  list.hidden = !buttons.length;
  return (move) => {
    buttons.forEach((button, at) => (button.ariaCurrent = at + 1 === move));
    list.scrollTop = (buttons[move - 1]?.offsetTop ?? 0) - list.clientHeight / 2;
  };
}

// Returns a function that writes out the position after a move, in a game that has a notation.
function writePosition(holder, { notation, positions }) {
  holder.hidden = !notation;
  holder.querySelector("b").textContent = notation;
  return (move) => (holder.querySelector("code").textContent = positions[move]);
}

export default function ({ data, parentElement, setTriggerValue }) {
  const find = (selector) => parentElement.querySelector(selector);
  const { turns } = data;
  const slider = find("input");
  const views = [
    drawBoard(find(".board"), data),
    drawGraph(find(".graph svg"), data, seek),
    listMoves(find(".moves"), data, seek),
    writePosition(find(".position"), data),
  ];
  const asked = new URL(location).searchParams;
  const canFlip = data.flipped.length > 0;
  let isFlipped = canFlip && asked.has("flip");
  let current, addressTimer;

  function seek(move) {
    current = Math.min(Math.max(move, 0), turns.length);
    const turn = turns[current - 1];
    slider.value = current;
    find(".title").textContent = `${data.unit} ${current} of ${turns.length}${turn ? `: ${turn.title}` : ""}`;
    find(".note").textContent = turn?.note ?? "";
    views.forEach((show) => show(current, isFlipped));
    clearTimeout(addressTimer); // Browsers limit how often an address may change.
    addressTimer = setTimeout(() => {
      const address = new URL(location);
      address.searchParams.set("move", current);
      address.searchParams.delete("flip");
      if (isFlipped) address.searchParams.set("flip", "on");
      history.replaceState(history.state, "", address);
    }, 150);
  }

  function flip() {
    isFlipped = canFlip && !isFlipped;
    seek(current);
  }

  function onKey(event) {
    const isElsewhere = event.target.closest?.("input:not([type=checkbox]), textarea, [role=listbox]");
    if (isElsewhere || event.altKey || event.metaKey) return;
    if (event.key.toLowerCase() === "f" && !event.ctrlKey) flip();
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    seek(current + STEPS[event.key]);
  }

  drawLegend(find(".graph .legend"), data.graph);
  parentElement.querySelectorAll(".flip").forEach((part) => (part.hidden = !canFlip));
  find("button.flip").onclick = flip;
  slider.max = turns.length;
  slider.oninput = () => seek(slider.valueAsNumber);
  for (const button of parentElement.querySelectorAll("[data-key]")) {
    button.onclick = () => seek(current + STEPS[button.dataset.key]);
  }
  find(".ask").onclick = () => setTriggerValue("ask", current);
  // Streamlit may call this again without cleaning up.
  parentElement.release?.();
  document.addEventListener("keydown", onKey);
  parentElement.release = () => {
    clearTimeout(addressTimer);
    document.removeEventListener("keydown", onKey);
  };
  const move = Number.parseInt(asked.get("move"));
  seek(Number.isNaN(move) ? turns.length : move);
  return parentElement.release;
}
