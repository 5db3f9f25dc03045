// Keeps a page up to date, without losing the reader's focus, search or open panels.

const REFRESH_MS = 3000;
const SAID = { dateStyle: "medium", timeStyle: "short" };

function localiseTimes(within) {
  for (const time of within.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, SAID);
  }
}

/** The JSON that a path answers. A refusal throws its reason. */
async function ask(path, fields) {
  const options = fields && { method: "POST", body: new URLSearchParams(fields) };
  const response = await fetch(path, options).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (response?.ok && answer) return answer;
  const reason = answer?.error ?? "the ladder is not answering";
  throw new Error(`${reason[0].toUpperCase()}${reason.slice(1)}.`);
}

function swapIn(part, fresh) {
  const nameOf = (node) => [node.tagName, node.getAttribute("href"), node.ariaLabel ?? node.value].join();
  const focus = part.contains(document.activeElement) && nameOf(document.activeElement);
  const [box, wasOpen] = [part.querySelector(".find"), part.querySelector("details")?.open];
  part.replaceChildren(...fresh.childNodes);
  localiseTimes(part);
  if (wasOpen) part.querySelector("details")?.setAttribute("open", "");
  if (box && part.querySelector(".find")) {
    part.querySelector(".find").replaceWith(box);
    box.dispatchEvent(new Event("input", { bubbles: true }));
  }
  const controls = focus ? [...part.querySelectorAll("a, button, input, summary, [tabindex]")] : [];
  controls.find((node) => nameOf(node) === focus)?.focus({ preventScroll: true });
  part.dispatchEvent(new Event("refreshed"));
}

async function keepLive(source) {
  const parts = [...document.querySelectorAll("[data-live]")];
  const served = new Map(parts.map((part) => [part, part.innerHTML]));
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    if (document.hidden || !getSelection().isCollapsed) continue;
    const response = await fetch(source).catch(() => null);
    document.getElementById("offline").hidden = response && response.status < 500;
    const text = response?.ok ? await response.text().catch(() => "") : "";
    const page = new DOMParser().parseFromString(text, "text/html");
    for (const part of parts) {
      const fresh = page.getElementById(part.id);
      if (!fresh || fresh.innerHTML === served.get(part)) continue;
      served.set(part, fresh.innerHTML);
      swapIn(part, fresh);
    }
  }
}

if (document.body.dataset.source) keepLive(document.body.dataset.source);
localiseTimes(document);
