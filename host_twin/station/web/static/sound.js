// The page's one audio element. Clips are fetched whole, because some browsers cannot seek otherwise.
export const audio = new Audio();
let wanted = null;

/** Resolves to false if another clip was asked for meanwhile. */
export async function load(name) {
  wanted = name;
  audio.pause();
  const response = await fetch(`/clips/${name}.wav?louder=1`);
  if (!response.ok) throw new Error("The clip could not be loaded.");
  const sound = await response.blob();
  if (wanted !== name) return false;
  URL.revokeObjectURL(audio.src);
  audio.src = URL.createObjectURL(sound);
  return true;
}

/** A browser refuses to play before the first click or key, which is no fault. */
export const play = () => audio.play().catch(() => {});

/** Calls `draw` on every frame while the sound plays, and whenever it stops or jumps. */
export function follow(draw) {
  const step = () => {
    draw();
    if (!audio.paused) requestAnimationFrame(step);
  };
  audio.addEventListener("play", step);
  for (const name of ["pause", "seeking", "emptied"]) audio.addEventListener(name, draw);
}
