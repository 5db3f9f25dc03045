// What the other scripts share, and the page's own small controls.

const readJson = (id) => JSON.parse(document.getElementById(id)?.textContent ?? "null");

/** The run, as `script_data.py` lays it out. A model's page has none. */
const run = readJson("data");

const figure = (number) => number.toLocaleString("en", { maximumFractionDigits: 4 });

/** Children are nodes or text, never markup, so a name cannot become an element. */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** A copy of a template, and its `data-slot` elements by name. */
function stamp(id) {
  const content = document.getElementById(id).content.cloneNode(true);
  const slots = [...content.querySelectorAll("[data-slot]")];
  return { content, ...Object.fromEntries(slots.map((slot) => [slot.dataset.slot, slot])) };
}

/** Of a panel, by its kind and the names or id that it needs. */
const addressOf = (kind, ...names) => [`#${kind}`, ...names.map(encodeURIComponent)].join("/");

/** Returns the theme last chosen, after choosing one if it is given. */
function storedTheme(theme) {
  try {
    if (theme) localStorage.setItem("arena-theme", theme);
    return localStorage.getItem("arena-theme") ?? "";
  } catch {
    return theme ?? ""; // The browser keeps nothing for this page.
  }
}

const rootStyle = document.documentElement.style;
rootStyle.colorScheme = storedTheme();
const themeButton = document.getElementById("theme");
themeButton.hidden = false;
themeButton.addEventListener("click", () => {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const dark = (rootStyle.colorScheme || preferred) === "dark";
  rootStyle.colorScheme = storedTheme(dark ? "light" : "dark");
});

document.addEventListener("click", async ({ target: button }) => {
  if (!button.matches("[data-copy]")) return;
  const command = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  } catch {
    // Only secure pages have a clipboard. Selected text is one key away from it.
    getSelection().selectAllChildren(command);
  }
});
