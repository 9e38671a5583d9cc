// The SVG is ours, with no user's text in it. One of its units is one line of the board.
export default function ({ data, parentElement, setTriggerValue }) {
  const holder = parentElement.querySelector(".board");
  holder.innerHTML = data.svg;
  holder.onclick = (event) => {
    const toBoard = holder.firstChild.getScreenCTM().inverse();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toBoard);
    const [column, row] = [Math.round(x), Math.round(y)];
    if (Math.min(column, row) >= 0 && Math.max(column, row) < data.size) {
      setTriggerValue("move", row * data.size + column);
    }
  };
}
