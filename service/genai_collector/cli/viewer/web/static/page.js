// Refreshes what changes, and adds shortcuts. Every page works without it.
"use strict";

const REFRESH_MS = 1000;
const pause = document.getElementById("pause");
const isPaused = () => pause?.getAttribute("aria-pressed") === "true";

pause?.addEventListener("click", () => {
  pause.setAttribute("aria-pressed", String(!isPaused()));
  pause.textContent = isPaused() ? "Resume" : "Pause";
});

async function refresh() {
  const response = await fetch(location.href);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (isPaused()) return;
  for (const old of document.querySelectorAll("[data-refreshed]")) {
    const fresh = page.getElementById(old.id);
    const focused = document.activeElement;
    const isBeingChosen = old.matches("select") && (old === focused || old.value !== fresh?.value);
    if (!fresh || fresh.isEqualNode(old) || isBeingChosen) continue;
    const hadFocus = old.contains(focused);
    old.replaceWith(fresh);
    if (hadFocus) document.getElementById(focused.id)?.focus({ preventScroll: true });
  }
}

async function keepRefreshing() {
  while (document.querySelector("[data-changing]")) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    if (isPaused() || document.hidden) continue;
    await refresh().catch(() => {
      document.getElementById("source").textContent = "The viewer has stopped";
    });
  }
}

// Remote media gets a frame of its own, since this page may load nothing from elsewhere.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-load]");
  if (!link) return;
  event.preventDefault();
  const frame = Object.assign(document.createElement("iframe"), { src: link.href, title: "Remote media" });
  link.parentElement.after(frame);
  link.remove();
  frame.focus();
});

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const rows = [...document.querySelectorAll("[data-row]")];
  const current = rows.includes(event.target) ? event.target : document.querySelector("[data-row][aria-current]");
  const step = { j: 1, k: -1 }[event.key];
  const target = event.key === "/" ? document.querySelector("[type=search]") : step && rows[rows.indexOf(current) + step];
  if (target) {
    event.preventDefault();
    target.focus();
  }
});

document.querySelector(".step[aria-current]")?.scrollIntoView({ block: "nearest" });
keepRefreshing();
