// SPDX-License-Identifier: MIT
// Conveniences. Every page can be read, and every form sent, without them.

const theme = document.getElementById("theme");
if (theme) {
  theme.hidden = false;
  theme.addEventListener("click", () => {
    const root = document.documentElement;
    root.dataset.theme = getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
    localStorage.setItem("theme", root.dataset.theme);
  });
}

const DOUBLE_CLICK_MS = 800;
let submitted = { form: null, at: 0 };

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  const asking = form.matches("[data-confirm]") ? form : form.querySelector("[data-confirm]:checked");
  const isRepeat = form === submitted.form && Date.now() - submitted.at < DOUBLE_CLICK_MS;
  if (isRepeat || (asking && !confirm(asking.dataset.confirm))) {
    event.preventDefault();
    return;
  }
  submitted = { form, at: Date.now() };
  // A download leaves the page as it is, with the last attempt's error.
  form.querySelector("[role=alert]")?.remove();
});

// Going back restores what was in a filter as the page was left, and not what its list is for.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) document.querySelector("form.filters")?.reset();
});

// The form for a list's ticked rows shows once there are some.
const bulk = document.getElementById("bulk");
if (bulk) {
  const boxes = () => [...document.querySelectorAll("input[form=bulk]")];
  const count = () => {
    const ticked = boxes().filter((box) => box.checked).length;
    const all = document.querySelector("[data-all]");
    if (all) all.checked = ticked === boxes().length;
    bulk.hidden = !ticked;
    if (!ticked) bulk.elements.everything.checked = false;
    bulk.querySelector("output").value = bulk.elements.everything.checked
      ? "All selected"
      : `${ticked} selected`;
  };
  document.addEventListener("change", ({ target }) => {
    if (target.matches("[data-all]")) for (const box of boxes()) box.checked = target.checked;
    count();
  });
  document.addEventListener("refreshed", count);
  addEventListener("pageshow", count);
  count();
}

// Filters go into the URL, without the empty ones.
for (const form of document.querySelectorAll("form.filters")) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const url = new URL(form.action);
    url.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    location.assign(url);
  });
  // Arrow keys change a list's value at each step, so the keyboard uses Apply instead.
  let byPointer = false;
  form.addEventListener("pointerdown", () => (byPointer = true));
  form.addEventListener("keydown", () => (byPointer = false));
  form.addEventListener("change", (event) => {
    if (byPointer && event.target.matches("select")) form.requestSubmit();
  });
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(except);
}

document.addEventListener("click", async ({ target }) => {
  closeMenus(target);
  if (!target.matches("[data-copy]")) return;
  const text = target.previousElementSibling;
  try {
    await navigator.clipboard.writeText(text.textContent);
    target.textContent = "Copied";
    setTimeout(() => (target.textContent = "Copy"), 1500);
  } catch {
    getSelection().selectAllChildren(text);
  }
});

const tip = document.body.appendChild(document.createElement("div"));
tip.className = "tip";
tip.setAttribute("aria-live", "polite");
let pointed = null;

function point(column) {
  pointed?.classList.remove("pointed");
  pointed = column;
  tip.textContent = column?.dataset.tip.replaceAll(" · ", "\n") ?? "";
  if (!column) return;
  column.classList.add("pointed");
  const box = column.getBoundingClientRect();
  const fitsRight = box.right + tip.offsetWidth + 16 < innerWidth;
  const left = fitsRight ? box.right + 8 : Math.max(0, box.left - tip.offsetWidth - 8);
  tip.style.translate = `${left + scrollX}px ${box.top + scrollY}px`;
}

document.addEventListener("pointerover", ({ target }) => point(target.closest("[data-tip]")));
document.addEventListener("focusout", () => point(null));
document.addEventListener("refreshed", () => point(pointed?.isConnected ? pointed : null));

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const search = document.querySelector("input[type=search]");
  if (step && event.target.matches(".plot")) {
    const columns = [...event.target.querySelectorAll("[data-tip]")];
    const index = columns.indexOf(pointed);
    point(index < 0 ? columns.at(-1) : (columns[index + step] ?? pointed));
    event.preventDefault();
  } else if (event.key === "/" && search && !event.target.matches("input, select, textarea")) {
    search.focus();
    event.preventDefault();
  } else if (event.key === "Escape") {
    closeMenus(null);
    point(null);
  }
});
