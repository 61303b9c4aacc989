// SPDX-License-Identifier: MIT
// Keeps the parts marked data-live up to date, without disturbing focus, selection or scrolling.

const PULSE_MS = 250;
// A busy fleet always has a new event, so this long passes after each fetch of the page.
const REST_MS = 700;
// States and silence make no event, so a page is also fetched this often.
const REFRESH_MS = 5000;
const TIMEOUT_MS = 15000;

const button = document.getElementById("live");
let paused = false;
let shown = { event: null, at: 0, settled: false };

function isSame(old, fresh) {
  return old.nodeName === fresh.nodeName && old.id === fresh.id;
}

// Changes only what differs. A row with an id keeps its element when others come in above it.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  // What a form holds is the user's.
  if (old.isEqualNode(fresh) || old.matches("input[name=once]")) return;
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

// An update could change or remove the text that someone is about to copy.
function isHeld() {
  return paused || !getSelection().isCollapsed;
}

// Returns whether it fetched the page.
async function refresh() {
  const { event } = await (await get(button.dataset.pulse)).json();
  // An event can be committed just after one with a higher id, so each change is fetched twice.
  const settled = event === shown.event;
  if (settled && shown.settled && Date.now() - shown.at < REFRESH_MS) return false;
  const html = await (await get(location.href)).text();
  if (isHeld()) return true;
  const page = new DOMParser().parseFromString(html, "text/html");
  const focused = document.activeElement;
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh) morph(part, fresh);
  }
  // Moving an element takes the focus from it.
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
  shown = { event, at: Date.now(), settled };
  document.dispatchEvent(new Event("refreshed"));
  return true;
}

function show(status) {
  button.textContent = isHeld() ? "Paused" : status;
  button.dataset.status = button.textContent;
}

async function tick() {
  let pause = REST_MS;
  if (!isHeld() && !document.hidden) {
    try {
      if (!(await refresh())) pause = PULSE_MS;
      show("Live");
    } catch {
      show("Offline");
    }
  }
  setTimeout(tick, pause);
}

if (button && document.querySelector("[data-live]")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    paused = !isHeld();
    if (!paused) getSelection().removeAllRanges();
    show("Live");
  });
  document.addEventListener("selectionchange", () => {
    if (isHeld() || button.textContent === "Paused") show("Live");
  });
  show("Live");
  setTimeout(tick, PULSE_MS);
}
