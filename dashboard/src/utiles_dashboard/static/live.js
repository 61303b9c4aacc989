// SPDX-License-Identifier: MIT
// Keeps the parts marked data-live up to date, without disturbing focus, selection or scrolling.

const PULSE_MS = 700;
// States and silence make no event, so a page is also fetched this often.
const REFRESH_MS = 5000;
const TIMEOUT_MS = 15000;

const button = document.getElementById("live");
let paused = false;
let shown = { event: null, at: 0 };

function isSame(old, fresh) {
  return old.nodeName === fresh.nodeName && old.id === fresh.id;
}

// Changes only what differs. A row with an id keeps its element when others come in above it.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.isEqualNode(fresh)) return;
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const kept = child.id ? [...old.children].find((each) => each.id === child.id) : next;
    if (kept && isSame(kept, child)) {
      if (kept === next) next = next.nextSibling;
      else old.insertBefore(kept, next);
      morph(kept, child);
    } else {
      old.insertBefore(child, next);
    }
  }
  while (next) {
    const extra = next;
    next = next.nextSibling;
    extra.remove();
  }
}

async function get(url) {
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  // Signed out, or the page has moved or gone: the server knows what to show.
  if (response.redirected || [401, 404].includes(response.status)) location.reload();
  if (!response.ok) throw new Error(response.statusText);
  return response;
}

async function refresh() {
  const { event } = await (await get(button.dataset.pulse)).json();
  if (event === shown.event && Date.now() - shown.at < REFRESH_MS) return;
  const html = await (await get(location.href)).text();
  if (paused || !getSelection().isCollapsed) return;
  const page = new DOMParser().parseFromString(html, "text/html");
  const focused = document.activeElement;
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh) morph(part, fresh);
  }
  // Moving an element takes the focus from it.
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
  shown = { event, at: Date.now() };
  document.dispatchEvent(new Event("refreshed"));
}

function show(status) {
  button.textContent = paused ? "Paused" : status;
  button.dataset.status = button.textContent;
}

async function tick() {
  if (!paused && !document.hidden) {
    try {
      await refresh();
      show("Live");
    } catch {
      show("Offline");
    }
  }
  setTimeout(tick, PULSE_MS);
}

if (button && document.querySelector("[data-live]")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    paused = !paused;
    show("Live");
  });
  show("Live");
  setTimeout(tick, PULSE_MS);
}
