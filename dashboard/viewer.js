// Steps through a game with no call to the server. The current move is kept in the address.
const STEPS = {
  ArrowLeft: -1, ArrowRight: 1, ArrowUp: -10, ArrowDown: 10, Home: -Infinity, End: Infinity,
};
const PLOT = { left: 36, right: 394, top: 8, bottom: 150 };

function add(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
  element.textContent = text;
  return parent.appendChild(element);
}

// Returns a function that shows the board after a move.
function drawBoard(holder, { svg, shapes, toggles }) {
  holder.innerHTML = svg; // A diagram never holds a user's text.
  const shown = new Set();
  const positions = toggles.map((changed) => {
    changed.forEach((shape) => shown.delete(shape) || shown.add(shape));
    return [...shown];
  });
  return (move) => (holder.firstChild.innerHTML = positions[move].map((at) => shapes[at]).join(""));
}

// Returns a function that marks a move.
function drawGraph(svg, turns, seek) {
  const x = (move) => PLOT.left + ((PLOT.right - PLOT.left) * move) / Math.max(turns.length, 1);
  const y = (win) => PLOT.bottom - (PLOT.bottom - PLOT.top) * win;
  svg.replaceChildren();
  for (const win of [0, 0.5, 1]) {
    add(svg, "path", { class: "grid", d: `M${PLOT.left} ${y(win)}H${PLOT.right}` });
    add(svg, "text", { x: PLOT.left - 5, y: y(win) + 4, "text-anchor": "end" }, `${100 * win}%`);
  }
  const step = [2, 5, 10, 20, 50, 100, 500, 2000].find((step) => turns.length / step < 8);
  for (let move = 0; move <= turns.length; move += step) {
    add(svg, "text", { x: x(move), y: PLOT.bottom + 16, "text-anchor": "middle" }, move);
  }
  const evaluated = turns.map((turn, at) => ({ ...turn, at })).filter((turn) => turn.blackWins !== null);
  for (const side of ["black", "white"]) {
    const own = evaluated.filter((turn) => turn.side === side);
    const points = own.map(({ at, blackWins }) => `${x(at + 1)},${y(blackWins)}`);
    add(svg, "polyline", { class: `curve by-${side}`, points: points.join(" ") });
  }
  svg.parentElement.hidden = !evaluated.length;
  svg.onpointerdown = svg.onpointermove = (event) => {
    if (event.buttons !== 1) return;
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    seek(Math.round(((at.x - PLOT.left) / (PLOT.right - PLOT.left)) * turns.length));
  };
  const cursor = add(svg, "path", { class: "cursor" });
  return (move) => cursor.setAttribute("d", `M${x(move)} ${PLOT.top}V${PLOT.bottom}`);
}

export default function ({ data, parentElement, setTriggerValue }) {
  const find = (selector) => parentElement.querySelector(selector);
  const { turns } = data;
  const slider = find("input");
  const views = [drawBoard(find(".board"), data), drawGraph(find(".graph svg"), turns, seek)];
  let current, addressTimer;

  function seek(move) {
    current = Math.min(Math.max(move, 0), turns.length);
    const turn = turns[current - 1];
    views.forEach((show) => show(current));
    slider.value = current;
    find(".title").textContent = `Move ${current} of ${turns.length}${turn ? `: ${turn.title}` : ""}`;
    find(".note").textContent = turn?.note ?? "";
    clearTimeout(addressTimer); // Browsers limit how often an address may change.
    addressTimer = setTimeout(() => {
      const address = new URL(location);
      address.searchParams.set("move", current);
      history.replaceState(history.state, "", address);
    }, 150);
  }

  function onKey(event) {
    const isElsewhere = event.target.closest?.("input:not([type=checkbox]), textarea, [role=listbox]");
    if (!(event.key in STEPS) || isElsewhere || event.altKey || event.metaKey) return;
    event.preventDefault();
    seek(current + STEPS[event.key]);
  }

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
  const asked = Number.parseInt(new URL(location).searchParams.get("move"));
  seek(Number.isNaN(asked) ? turns.length : asked);
  return parentElement.release;
}
