// What every page has: playback in lists, tips on charts, forms, alarms and the theme.
import { refresh } from "./live.js";
import { audio, follow, load, play } from "./sound.js";

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

let playing = null;
on("click", "[data-play]", async ({ dataset }) => {
  if (playing === dataset.play && !audio.paused) return audio.pause();
  playing = dataset.play;
  if (await load(playing)) play();
});
follow(() => {
  for (const button of document.querySelectorAll("[data-play]")) {
    const isPlaying = button.dataset.play === playing && !audio.paused;
    button.classList.toggle("playing", isPlaying);
    if (isPlaying) button.style.setProperty("--at", `${(100 * audio.currentTime) / audio.duration}%`);
  }
});

const tip = document.getElementById("tip");
document.addEventListener("pointerover", ({ target }) => {
  const cell = target.closest(":is(.bars, .grid, .calendar) [aria-label]");
  tip.hidden = !cell;
  if (!cell) return;
  tip.textContent = cell.getAttribute("aria-label");
  const box = cell.getBoundingClientRect();
  const left = Math.min(box.left + (box.width - tip.offsetWidth) / 2, innerWidth - tip.offsetWidth - 20);
  tip.style.left = `${Math.max(8, left)}px`;
  tip.style.top = `${box.top - tip.offsetHeight - 6}px`;
});
document.addEventListener("scroll", () => (tip.hidden = true));

on("change", "[data-submits] select", (select) => select.form.requestSubmit());
on("submit", "[data-confirm]", (form, event) => confirm(form.dataset.confirm) || event.preventDefault());

on("click", "[data-dismiss]", async ({ dataset }) => {
  await fetch("/api/alarms/dismiss", { method: "POST", body: new URLSearchParams({ key: dataset.dismiss }) });
  await refresh();
});

on("click", "#theme", () => {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  if (root.dataset.theme === system) localStorage.removeItem("theme");
  else localStorage.theme = root.dataset.theme;
});
