// Tells the server when it is wrong about whether the window is as narrow as a phone's.
const phone = matchMedia("(max-width: 640px)");

export default function ({ data: wasNarrow, setTriggerValue }) {
  phone.onchange = () => setTriggerValue("narrow", phone.matches);
  if (phone.matches !== wasNarrow) phone.onchange();
}
