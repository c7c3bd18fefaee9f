// Keeps a page fresh: asks a tiny question often, and fetches the page again when the answer changes.
const ASK_EVERY_MS = 2000;
const REFRESH_EVERY_MS = 20000; // for what ages, such as "5 min ago"

const parts = (page) => [...page.querySelectorAll("[data-live]")];
const shown = new Map(parts(document).map((part) => [part.id, part.innerHTML]));
// The page with a new token cannot be fetched again.
const address = document.getElementById("token") ? "/sensors" : location.href;
let refreshedAt = Date.now();

async function get(url) {
  const response = await fetch(url, { signal: AbortSignal.timeout(10000) });
  if (response.status === 401) location.reload();
  if (!response.ok) throw new Error(response.statusText);
  return response;
}

export async function refresh() {
  const page = new DOMParser().parseFromString(await (await get(address)).text(), "text/html");
  for (const part of parts(page)) {
    if (!shown.has(part.id) || shown.get(part.id) === part.innerHTML) continue;
    shown.set(part.id, part.innerHTML);
    document.getElementById(part.id).replaceChildren(...part.childNodes);
  }
  document.title = page.title;
  document.body.dataset.pulse = page.body.dataset.pulse;
  refreshedAt = Date.now();
  document.dispatchEvent(new Event("refreshed"));
}

function showConnection(isUp) {
  const light = document.getElementById("connection");
  light.className = `state ${isUp ? "listening" : "deaf"}`;
  light.textContent = isUp ? "Live" : "No connection";
}

async function ask() {
  try {
    if (document.hidden) return;
    const pulse = await (await get("/api/pulse")).json();
    if (pulse !== document.body.dataset.pulse || Date.now() - refreshedAt > REFRESH_EVERY_MS) await refresh();
    showConnection(true);
  } catch {
    showConnection(false);
  } finally {
    setTimeout(ask, ASK_EVERY_MS);
  }
}

setTimeout(ask, ASK_EVERY_MS);
