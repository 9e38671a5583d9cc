// Reports the move that a click on a diagram plays. One unit of the SVG is one square.
export default function ({ data, parentElement, setTriggerValue }) {
  const holder = parentElement.querySelector(".board");
  holder.innerHTML = data.svg; // A diagram never holds a user's text.
  holder.onclick = (event) => {
    const toBoard = holder.firstChild.getScreenCTM().inverse();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toBoard);
    const move = data.clicks[`${Math.round(y)},${Math.round(x)}`];
    if (move !== undefined) setTriggerValue("move", move);
  };
}
