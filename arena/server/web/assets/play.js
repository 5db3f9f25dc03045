// A game against a bot. The server has the rules, and answers each move with a picture.

const REPLY_MS = 350; // Before the bot's move, so that the visitor sees their own first.

function offerGames(form, board) {
  const [picture, moves] = [board.querySelector("img"), board.querySelector(".moves")];
  const [keys, names] = [JSON.parse(board.dataset.keys), JSON.parse(board.dataset.names)];
  const problem = document.getElementById("play-problem");
  let [position, asked] = [null, 0];

  async function send(path, fields) {
    const turn = ++asked;
    if (position) position.waits = false;
    board.ariaBusy = true;
    try {
      const next = await ask(path, fields);
      if (turn === asked) show(next);
    } catch ({ message }) {
      if (turn === asked) [problem.textContent, problem.hidden] = [message, false];
    }
  }
  const move = (fields) => position?.waits && send(`/api/play/${position.key}`, fields);

  function show(next) {
    const isNew = next.key !== position?.key;
    position = next;
    [problem.hidden, board.hidden, board.ariaBusy] = [true, false, !next.waits && !next.over];
    if (next.image) picture.src = `data:image/webp;base64,${next.image}`;
    if (next.text) board.querySelector("pre").textContent = next.text;
    board.querySelector(".caption").textContent = next.caption;
    const seat = (name, n) => element("span", {}, name, element("output", { ariaLive: "off" }, next.scores[n]));
    board.querySelector(".players").replaceChildren(...next.players.map(seat));
    if (next.waits) offer(next.legal);
    for (const button of moves.children) button.ariaDisabled = !next.waits;
    if (isNew) board.scrollIntoView({ block: "nearest" });
    const turn = asked;
    const goOn = () => turn === asked && send(`/api/play/${next.key}`, {});
    if (!next.waits && !next.over) setTimeout(goOn, REPLY_MS);
  }

  function offer(legal) {
    const [hadFocus, last] = [moves.contains(document.activeElement), document.activeElement.value];
    moves.replaceChildren(...legal.map((value) => element("button", { value }, names[value])));
    if (hadFocus) (moves.querySelector(`[value="${last}"]`) ?? moves.firstChild)?.focus();
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    send("/api/play", [...new FormData(form), ["instead_of", position?.key ?? ""]]);
  });
  moves.addEventListener("click", ({ target }) => target.value && move({ action: target.value }));
  picture.addEventListener("click", ({ offsetX, offsetY }) => {
    const scale = picture.getAttribute("width") / picture.clientWidth;
    move({ x: Math.max(0, Math.floor(offsetX * scale)), y: Math.max(0, Math.floor(offsetY * scale)) });
  });
  document.addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey }) => {
    if (ctrlKey || metaKey || altKey || target.matches("select")) return;
    if (Object.hasOwn(keys, key)) move({ action: keys[key] });
  });
  addEventListener("pagehide", () => {
    if (position) navigator.sendBeacon(`/api/play/${position.key}`, new URLSearchParams({ leave: 1 }));
  });
}

const newGameForm = document.getElementById("new-game");
if (newGameForm) offerGames(newGameForm, document.getElementById("board"));
