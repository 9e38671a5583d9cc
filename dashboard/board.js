// Reports the move that a click on a diagram plays, or a click on a piece and one on its target.
// One unit of the SVG is one square.
export default function ({ data, parentElement, setTriggerValue }) {
  const holder = parentElement.querySelector(".board");
  holder.innerHTML = data.svg; // A diagram never holds a user's text.
  const svg = holder.firstChild;
  const marks = svg.appendChild(document.createElementNS(svg.namespaceURI, "g"));
  const mark = (square, radius) => {
    const [y, x] = square.split(",");
    return `<circle class="chosen" cx="${x}" cy="${y}" r="${radius}"/>`;
  };
  let chosen;
  holder.onclick = (event) => {
    const toBoard = svg.getScreenCTM().inverse();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toBoard);
    const square = `${Math.round(y)},${Math.round(x)}`;
    const move = data.clicks[square] ?? data.steps[chosen]?.[square];
    chosen = move === undefined && square !== chosen && square in data.steps ? square : undefined;
    const targets = Object.keys(data.steps[chosen] ?? {});
    marks.innerHTML = chosen ? mark(chosen, 0.5) + targets.map((it) => mark(it, 0.18)).join("") : "";
    if (move !== undefined) setTriggerValue("move", move);
  };
}
