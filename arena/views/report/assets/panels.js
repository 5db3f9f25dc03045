// Opens the panel that the address names, such as #agent/ann, so any panel can be linked to.
// Each open panel has an entry in the browser's history, whose state lists it and those under it.
// So Back closes one, and a reload opens them all again.

const PANELS = { agent: agentPanel, pairing: pairingPanel, game: gamePanel };

/** From the bottom up. One that was closed stays here until the history has caught up. */
const stack = [];
let goingBack = false;

const isPanel = (hash) => /^#(agent|pairing|game)(\/|-\d)/.test(hash);

function panelFor(hash) {
  const [kind, ...names] = hash.slice(1).split("/");
  if (!Object.hasOwn(PANELS, kind)) {
    return absentPanel("This link goes by a rank or a number, which a late entry can change.");
  }
  try {
    return PANELS[kind](...names.map(decodeURIComponent));
  } catch (error) {
    if (error instanceof URIError) return absentPanel("This link is cut short or damaged.");
    throw error;
  }
}

function followHistory() {
  const { hash } = location;
  if (!history.state?.panels) {
    const open = stack.map((panel) => panel.hash);
    if (open.at(-1) !== hash) open.push(hash);
    history.replaceState({ panels: isPanel(hash) ? open : [] }, "");
  }
  const { panels } = history.state;
  const differs = stack.findIndex((panel, depth) => panel.hash !== panels[depth]);
  for (const { dialog } of differs < 0 ? [] : stack.splice(differs).reverse()) dialog.close();
  panels.slice(stack.length).forEach(openPanel);
}

function leaveClosedPanels() {
  const closed = stack.filter(({ dialog }) => !dialog.open).length;
  if (goingBack || !closed) return;
  goingBack = true;
  history.go(-closed);
}

function openPanel(hash) {
  const { content, onKey } = panelFor(hash);
  const dialog = stamp("dialog").content.firstElementChild;
  dialog.firstElementChild.append(content);
  dialog.ariaLabel = dialog.querySelector("h2").textContent;
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  dialog.addEventListener("close", () => {
    dialog.remove();
    leaveClosedPanels();
  });
  stack.push({ hash, dialog, onKey });
  document.body.append(dialog);
  dialog.showModal();
}

// Keys go to the top panel wherever the focus is, since a click on a picture takes it away.
addEventListener("keydown", (event) => {
  const top = stack.findLast(({ dialog }) => dialog.open);
  if (!top || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key !== "Escape") return top.onKey?.(event);
  event.preventDefault(); // Chromium would close all the panels that a reload opened.
  top.dialog.close();
});

if (run) {
  if (!history.state?.panels && isPanel(location.hash)) {
    // A link from elsewhere gets the bare page under it, for Back and Esc to return to.
    const { href, pathname, search } = location;
    history.replaceState({ panels: [] }, "", pathname + search);
    history.pushState(null, "", href);
  }
  followHistory();
  addEventListener("hashchange", followHistory);
  addEventListener("popstate", () => {
    goingBack = false;
    followHistory();
    leaveClosedPanels();
  });
}
