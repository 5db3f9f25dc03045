// The final for a projector: each tie's game is played out, and only then is its result shown.

const RESULT_MS = 4000;

function presentFinal(draw) {
  const byId = (id) => document.getElementById(id);
  const [headline, place, next] = [byId("headline"), byId("tie"), byId("next")];
  let final, timer;
  let [step, waits] = [0, false]; // Step 2n + 1 shows the game of tie n, and the next its result.
  const played = () => final.ties.filter(({ b }) => b);

  function layOut() {
    final = readJson("ties");
    const bracket = draw.querySelector(".bracket");
    final.later.forEach((name, n) => {
      const blank = () => element("div", { className: "unknown" }, element("span", { className: "agent" }));
      const match = () => element("li", {}, element("div", { className: "match" }, blank(), blank()));
      const matches = Array.from({ length: 2 ** (final.later.length - n - 1) }, match);
      bracket.append(element("div", {}, element("h3", {}, name), element("ol", {}, ...matches)));
    });
    conceal();
    fit();
    if (waits) go(step);
  }

  function fit() {
    const bracket = draw.querySelector(".bracket");
    const [stages, matches] = [bracket.children.length, bracket.querySelector("ol").children.length];
    const zoom = Math.min(draw.clientWidth / (stages * 180 + 30), draw.clientHeight / (matches * 70 + 70));
    bracket.style.zoom = innerWidth > 820 ? Math.min(Math.max(zoom, 0.6), 2.4) : 1;
  }

  function conceal() {
    const ties = played();
    const isTold = (tie) => !tie.b || 2 * ties.indexOf(tie) + 2 <= step;
    const matches = draw.querySelectorAll(".match");
    final.ties.forEach((tie, n) => {
      matches[n].classList.toggle("untold", !isTold(tie));
      matches[n].classList.toggle("current", tie === ties[(step - 1) >> 1]);
      [tie.a, tie.b].forEach((name, side) => {
        const before = final.ties.find((each) => each.stage === tie.stage - 1 && each.winner === name);
        matches[n].children[side].classList.toggle("unknown", !!before && !isTold(before));
      });
    });
    draw.querySelector(".current")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  function go(to) {
    clearTimeout(timer);
    const ties = played();
    const undecided = ties.findIndex(({ winner }) => !winner);
    step = Math.min(Math.max(to, 0), undecided < 0 ? 2 * ties.length : 2 * undecided + 1);
    const tie = ties[(step - 1) >> 1];
    const crowned = final.champion && step === 2 * ties.length;
    waits = !!tie && !tie.winner;
    [next.textContent, next.disabled] = [step ? "Next" : "Start", !!crowned];
    document.body.classList.toggle("started", step > 0);
    document.body.classList.toggle("crowned", !!crowned);
    byId("stage-name").textContent = tie?.name ?? "Final";
    byId("other-games").replaceChildren();
    conceal();
    fit();
    if (!tie) headline.textContent = "The knockout";
    else if (step % 2) showGame(tie);
    else showResult(tie, crowned);
  }

  async function showGame(tie) {
    const shownAt = step;
    const onEnd = () => step === shownAt && goOnIn(RESULT_MS / 2);
    headline.textContent = `${tie.a} v ${tie.b}`;
    currentPlayer = null;
    place.replaceChildren(element("p", { className: "lead" }, waits ? "They are still playing…" : ""));
    if (waits) return;
    try {
      const replay = await ask(`/api/games/${tie.games[tie.shown]}`);
      if (step === shownAt) mountPlayer(place, replay, onEnd).press(" ");
    } catch ({ message }) {
      if (step === shownAt) place.replaceChildren(element("p", { className: "lead" }, message));
    }
  }

  function showResult(tie, crowned) {
    const points = [tie.a_points, tie.b_points].map(figure);
    if (tie.winner === tie.b) points.reverse();
    const how = tie.on_seeding ? ", as the higher seed" : tie.on_forfeits ? ", with fewer forfeits" : "";
    const what = crowned ? "is the champion" : "goes through";
    headline.textContent = `${tie.winner} ${what}, ${points.join(" to ")}${how}`;
    const link = (game, n) => element("a", { href: `/games/${game}`, target: "_blank" }, n + 1);
    byId("other-games").append("All their games:", ...tie.games.map(link));
    if (place.querySelector(".screen")) currentPlayer?.press("End");
    if (!crowned) goOnIn(RESULT_MS);
  }

  function goOnIn(milliseconds) {
    clearTimeout(timer);
    if (byId("by-itself").checked) timer = setTimeout(() => go(step + 1), milliseconds);
  }

  next.addEventListener("click", () => go(step + 1));
  byId("previous").addEventListener("click", () => go(step % 2 ? step - 2 : step - 1));
  byId("by-itself").addEventListener("change", () => clearTimeout(timer));
  byId("full-screen").hidden = !document.fullscreenEnabled;
  byId("full-screen").addEventListener("click", () => {
    if (document.fullscreenElement) document.exitFullscreen();
    else document.documentElement.requestFullscreen();
  });
  // What a presenter's clicker sends.
  document.addEventListener("keydown", (event) => {
    const button = { PageDown: next, PageUp: byId("previous") }[event.key];
    if (button) event.preventDefault();
    button?.click();
  });
  draw.addEventListener("refreshed", layOut);
  addEventListener("resize", fit);
  layOut();
}

const drawPlace = document.getElementById("draw");
if (drawPlace) presentFinal(drawPlace);
