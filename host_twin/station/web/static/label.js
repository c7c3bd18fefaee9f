// The labelling page.
import { audio, follow, load, play } from "./sound.js";

const SHORTEST_TRIM_S = 0.5;
const STEP_S = 0.5;
const DRAG_PIXELS = 5;

const byId = (id) => document.getElementById(id);
const labeller = byId("labeller");
const sheet = byId("sheet");
const given = []; // the clips labelled on this visit, so that undo takes back our own label
let clip = null;
let trim = null; // [start, end] in seconds, or null for the whole clip
let isBusy = false;

const percent = (seconds) => `${(100 * seconds) / clip.seconds}%`;
const bounds = () => trim ?? [0, clip.seconds];
const tell = (text) => (byId("message").textContent = text);

function setTrim(range) {
  const [start, end] = range ?? [0, clip.seconds];
  if (range && end - start < SHORTEST_TRIM_S) return;
  trim = range;
  byId("kept").hidden = !trim;
  Object.assign(byId("kept").style, { left: percent(start), width: percent(end - start) });
  byId("trimmed").textContent = trim ? `keeping ${start.toFixed(1)} to ${end.toFixed(1)} s` : "";
}

function playFrom(seconds) {
  audio.currentTime = seconds;
  play();
}

async function show(reply) {
  clip = reply.clip;
  byId("waiting").textContent = `${reply.waiting.toLocaleString("en")} waiting`;
  byId("clip").hidden = !clip;
  byId("done").hidden = Boolean(clip);
  if (!clip) return audio.pause();
  byId("picture").src = `/clips/${clip.name}.png`;
  byId("length").textContent = `${clip.seconds.toFixed(1)} s`;
  setTrim(clip.trim_s);
  await Promise.all([load(clip.name), byId("picture").decode()]);
  playFrom(bounds()[0]);
}

/** One call at a time, so that a key can only ever answer for the clip on the screen. */
async function call(name, body, then = show) {
  if (isBusy) return;
  labeller.ariaBusy = isBusy = true;
  try {
    const response = await fetch(`/api/labels/${name}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ target: labeller.dataset.target, ...body }),
    });
    const reply = await response.json();
    if (!response.ok) throw new Error(reply.error);
    await then(reply);
  } catch (error) {
    tell(`That did not work: ${error.message}`);
  } finally {
    labeller.ariaBusy = isBusy = false;
  }
}

const give = (answer) =>
  call("give", { clip: clip.name, answer, trim_s: trim }, (reply) => {
    given.push(clip.name);
    tell(`Saved: ${answer}. ${given.length} so far.`);
    return show(reply);
  });

const actions = {
  play() {
    const [start, end] = bounds();
    if (!audio.paused) audio.pause();
    else playFrom(audio.currentTime >= end - 0.05 ? start : audio.currentTime);
  },
  start: () => setTrim([audio.currentTime, bounds()[1]]),
  end: () => setTrim([bounds()[0], audio.currentTime]),
  whole: () => setTrim(null),
  undo: () =>
    call("undo", { clip: given.at(-1) }, (reply) => {
      given.pop();
      tell(reply.clip ? "Label taken back." : "There is no label to take back.");
      return reply.clip && show(reply);
    }),
};

labeller.addEventListener("click", ({ target }) => {
  const { answer, action } = target.closest("[data-key]")?.dataset ?? {};
  if (answer && clip) give(answer);
  else if (action === "undo" || (action && clip)) actions[action]();
});

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  // AltGr, which many keyboards need for brackets, may come as Ctrl with Alt.
  const isShortcut = (event.metaKey || event.ctrlKey || event.altKey) && !"z[]".includes(key);
  if (isShortcut || event.target.closest("select")) return;
  const button = [...labeller.querySelectorAll("[data-key]")].find(({ dataset }) => dataset.key === key);
  const step = { arrowleft: -STEP_S, arrowright: STEP_S }[key];
  if (!button && !step) return;
  event.preventDefault();
  if (step) audio.currentTime += step;
  else if (!event.repeat) button.click();
});

function secondsAt(event) {
  const box = sheet.getBoundingClientRect();
  return clip.seconds * Math.min(1, Math.max(0, (event.clientX - box.left) / box.width));
}

let pressed = null;
sheet.addEventListener("pointerdown", (event) => {
  pressed = { x: event.clientX, seconds: secondsAt(event), isDrag: false };
  sheet.setPointerCapture(event.pointerId);
});
sheet.addEventListener("pointermove", (event) => {
  if (!pressed) return;
  pressed.isDrag ||= Math.abs(event.clientX - pressed.x) > DRAG_PIXELS;
  if (pressed.isDrag) setTrim([pressed.seconds, secondsAt(event)].sort((a, b) => a - b));
});
sheet.addEventListener("pointerup", () => pressed && playFrom(pressed.isDrag ? bounds()[0] : pressed.seconds));
sheet.addEventListener("lostpointercapture", () => (pressed = null));

let lastSeconds = 0;
follow(() => {
  if (!clip) return;
  if (trim && !audio.seeking && lastSeconds < trim[1] && audio.currentTime >= trim[1]) audio.pause();
  lastSeconds = audio.currentTime;
  sheet.style.setProperty("--at", percent(lastSeconds));
});

document.addEventListener("refreshed", () => clip || call("next"));
call("next");
