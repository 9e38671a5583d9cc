// Streamlit changes the query and then the page, and makes each a step of the browser's history.
// Back would stop between them. Here one gesture makes one step.
export default function () {
  if (Object.hasOwn(history, "pushState")) return;
  const push = history.pushState.bind(history);
  let isNewStep = false;
  for (const gesture of ["pointerdown", "click", "keydown"]) {
    addEventListener(gesture, () => (isNewStep = true), { capture: true });
  }
  history.pushState = (...entry) => {
    isNewStep ? push(...entry) : history.replaceState(...entry);
    isNewStep = false;
  };
}
