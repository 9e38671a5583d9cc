// Streamlit replaces a chart whose figure has changed, and forgets what the user did with it. So a
// redraw that is due waits until nothing would be lost.
const STILL_MS = 1500, CHECK_MS = 200;
const zoomed = new WeakMap(); // By chart, once the user has touched it.
let lastInput = -Infinity;

function noteInput(event) {
  lastInput = performance.now();
  const chart = event.target.closest?.(".js-plotly-plot");
  if (!chart?.on || zoomed.has(chart)) return;
  zoomed.set(chart, false);
  chart.on("plotly_relayout", (changes) => {
    // Dragging sets each end of a range. A reset sets the range whole, or leaves it to Plotly.
    const ranges = Object.keys(changes).filter((name) => name.includes("range"));
    if (ranges.length) zoomed.set(chart, ranges.some((name) => name.endsWith("]")));
  });
}

function awaitedAction() {
  const some = (selector, test) => [...document.querySelectorAll(selector)].some(test);
  const isFixed = (frame) => getComputedStyle(frame).position === "fixed";
  const hidesCurve = (chart) => chart.data?.some((trace) => trace.visible === "legendonly");
  if (some("[data-testid=stFullScreenFrame]", isFixed)) return "leave full screen";
  if (some(".js-plotly-plot", (chart) => zoomed.get(chart))) return "reset the axes";
  if (some(".js-plotly-plot", hidesCurve)) return "show every curve again";
  if (document.querySelector(".js-plotly-plot:hover .hovertext")) return "move off the chart";
}

export default function ({ data: isDue, parentElement, setTriggerValue }) {
  for (const input of ["pointermove", "pointerdown", "wheel", "keydown"]) {
    addEventListener(input, noteInput, { capture: true, passive: true });
  }
  const notice = parentElement.querySelector("[popover]");

  function check() {
    const action = isDue && awaitedAction();
    if (action) notice.textContent = `New games are shown when you ${action}.`;
    notice.togglePopover(Boolean(action));
    if (!isDue || action || performance.now() - lastInput < STILL_MS) return;
    isDue = false;
    setTriggerValue("ready", true);
  }

  // Streamlit may call this again without cleaning up.
  clearInterval(parentElement.timer);
  parentElement.timer = setInterval(check, CHECK_MS);
  return () => clearInterval(parentElement.timer);
}
