// Reports the move that a click on a diagram plays, or a click on a piece and one on its target.
// Where those two may be several moves, a third click chooses. One unit of the SVG is one square.
const parse = (place) => place.split(",").map(Number);

function mark(place, radius) {
  const [y, x] = parse(place);
  return `<circle class="chosen" cx="${x}" cy="${y}" r="${radius}"/>`;
}

// Shows the pieces that a step may leave, side by side over its target.
function offer(choices, target) {
  const [y, middle] = parse(target);
  const tiles = choices.map(([symbol, move], at) => {
    const x = middle + at - (choices.length - 1) / 2;
    const tile = `<rect x="${x - 0.5}" y="${y - 0.55}" width="1" height="1.1" rx=".1"/>`;
    return `<g class="choice" data-move="${move}">${tile}<use href="#${symbol}" x="${x}" y="${y}"/></g>`;
  });
  return tiles.join("");
}

export default function ({ data, parentElement, setTriggerValue }) {
  const holder = parentElement.querySelector(".board");
  holder.innerHTML = data.svg; // A diagram never holds a user's text.
  const svg = holder.firstChild;
  holder.style.setProperty("--aspect", svg.viewBox.baseVal.width / svg.viewBox.baseVal.height);
  const marks = svg.appendChild(document.createElementNS(svg.namespaceURI, "g"));
  let chosen;
  holder.onclick = (event) => {
    const toBoard = svg.getScreenCTM().inverse();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toBoard);
    const isUnder = ([row, column]) => Math.max(Math.abs(row - y), Math.abs(column - x)) <= 0.5;
    const piece = Object.keys(data.steps).find((place) => isUnder(parse(place)));
    const square = `${Math.round(y)},${Math.round(x)}`;
    const choices = data.choices[chosen]?.[square];
    const picked = event.target.closest(".choice")?.dataset.move;
    const move = picked ? Number(picked) : (data.clicks[square] ?? data.steps[chosen]?.[square]);
    chosen = move === undefined && piece !== chosen ? piece : undefined;
    const targets = Object.keys(data.steps[chosen] ?? {});
    marks.innerHTML = chosen ? mark(chosen, 0.5) + targets.map((it) => mark(it, 0.18)).join("") : "";
    if (choices) marks.innerHTML = offer(choices, square);
    else if (move !== undefined) setTriggerValue("move", move);
  };
}
