// Opens the panel that the address names, such as #game-17. So any panel can be linked to, and
// Back closes it.

const PANELS = { agent: agentPanel, pairing: pairingPanel, game: gamePanel };

/** The open panels, from the bottom up. */
const stack = [];

function panelFor(hash) {
  const [, kind, numbers] = hash.match(/^#(agent|pairing|game)-(\d+(?:-\d+)?)$/) ?? [];
  return kind && PANELS[kind](...numbers.split("-").map(Number));
}

/** `navigated` is false for the address with which the page was opened. */
function followAddress(navigated) {
  const depth = stack.findIndex(({ hash }) => hash === location.hash);
  const panel = depth < 0 && panelFor(location.hash);
  if (panel) openPanel(panel, navigated);
  else for (const { dialog } of stack.splice(depth + 1).reverse()) dialog.close();
}

function openPanel(panel, navigated) {
  const dialog = stamp("dialog").content.firstElementChild;
  dialog.firstElementChild.append(panel);
  dialog.ariaLabel = dialog.querySelector("h2").textContent;
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  dialog.addEventListener("close", () => {
    dialog.remove();
    if (stack.at(-1)?.dialog !== dialog) return; // The address closed it.
    stack.pop();
    if (navigated) history.back();
    else history.replaceState(null, "", stack.at(-1)?.hash ?? "#");
  });
  stack.push({ hash: location.hash, dialog });
  document.body.append(dialog);
  dialog.showModal();
}

if (run) {
  addEventListener("hashchange", () => followAddress(true));
  followAddress(false);
}
