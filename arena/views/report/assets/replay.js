// The replay viewer. A frame is the game's text, or patches to paint over the frame before it.

const PLAYER_KEYS = ["ArrowLeft", "ArrowRight", "Home", "End", " "];

/** A chosen game, or one of a board game's others. */
function replayOf(id) {
  if (Object.hasOwn(run.replays, id)) return run.replays[id];
  const listing = run.listings.find((each) => id.startsWith(`${each.id}-`));
  const game = listing && gamesIn(listing).find((each) => each.id === id);
  if (!game || game.slot === null) return null;
  const seats = Array.from({ length: run.players }, (_, seat) => seat % game.seats.length);
  const players = seats.map((seat) => nameOf(game.seats[seat]));
  return { slot: game.slot, players, gaps: [], secondsPerFrame: run.board.secondsPerFrame };
}

function gamePanel(id) {
  const replay = replayOf(id);
  if (!replay) {
    // The address may be anybody's, so only an id goes into a command.
    const isId = /^[0-9a-f]{12}-\d+-\d$/.test(id);
    return absentPanel(`This page holds no game with the id “${id}”.`, isId && id);
  }
  const panel = stamp("replay-panel");
  panel.id.append(id);
  panel.content.querySelector("code")?.append(`${run.replayCommand} ${id}`);
  if (replay.why) panel.why.append(` · ${replay.why}`);
  const scores = replay.players.map(() => element("output", { ariaLive: "off" }));
  panel.players.append(...replay.players.map((name, n) => element("span", {}, name, scores[n])));
  if (run.canvas) [panel.canvas.width, panel.canvas.height] = run.canvas;
  panel[run.canvas ? "text" : "canvas"].remove();

  const start = (unpacked) => new Player({ ...replay, ...unpacked }, panel, scores);
  const player = replay.slot === null ? start() : boardReplay(replay.slot, replay.players).then(start);
  const onKey = (event) => {
    const { key, target } = event;
    const typing = target.matches("select, pre[tabindex], code");
    const pressing = key === " " && target.matches("button, a");
    if (!PLAYER_KEYS.includes(key) || typing || pressing) return;
    event.preventDefault();
    Promise.resolve(player).then((ready) => ready.press(key));
  };
  return { ...panel, onKey };
}

class Player {
  #frames;
  #secondsPerFrame;
  #panel;
  #scores;
  #display;
  #position = 0;
  #animation = null;

  constructor(replay, panel, scores) {
    this.#frames = replay.frames;
    this.#secondsPerFrame = replay.secondsPerFrame;
    this.#panel = panel;
    this.#scores = scores;
    this.#display = (run.canvas ? pictureDisplay : textDisplay)(replay.frames, panel);

    if (replay.gaps.length) panel.gaps.append(`Steps ${replay.gaps.join(" and ")} are left out.`);
    panel.detail.append(replay.detail);
    panel.slider.max = this.#last;
    panel.slider.addEventListener("input", () => this.#stopAt(panel.slider.valueAsNumber));
    panel.back.addEventListener("click", () => this.#stopAt(this.#position - 1));
    panel.forward.addEventListener("click", () => this.#stopAt(this.#position + 1));
    panel.play.addEventListener("click", () => this.press(" "));
    this.#show(0);
  }

  get #last() {
    return this.#frames.length - 1;
  }

  press(key) {
    const [here, last] = [this.#position, this.#last];
    const position = { ArrowLeft: here - 1, ArrowRight: here + 1, Home: 0, End: last }[key];
    if (position !== undefined) this.#stopAt(position);
    else if (this.#animation) this.#pause();
    else this.#play();
  }

  #play() {
    if (this.#position === this.#last) this.#show(0);
    let [reached, then] = [this.#position, performance.now()];
    const advance = (now) => {
      // Bounded, so that a tab that was hidden goes on from where it was left.
      const seconds = Math.min(Math.max(now - then, 0) / 1000, 0.25);
      reached += (seconds * this.#panel.speed.value) / this.#secondsPerFrame;
      then = now;
      if (Math.floor(reached) > this.#position) this.#show(Math.floor(reached));
      if (this.#position === this.#last || !this.#panel.play.isConnected) this.#pause();
      else this.#animation = requestAnimationFrame(advance);
    };
    this.#animation = requestAnimationFrame(advance);
    this.#setPlaying(true);
  }

  #pause() {
    cancelAnimationFrame(this.#animation);
    this.#animation = null;
    this.#setPlaying(false);
  }

  #setPlaying(playing) {
    this.#panel.play.ariaLabel = playing ? "Pause" : "Play";
    // A screen reader should speak a step that was asked for, but not thirty a second.
    this.#panel.caption.ariaLive = playing ? "off" : "polite";
  }

  #stopAt(position) {
    this.#pause();
    this.#show(position);
  }

  #show(position) {
    this.#position = Math.min(Math.max(position, 0), this.#last);
    const { caption, scores } = this.#frames[this.#position];
    this.#panel.slider.value = this.#position;
    this.#panel.slider.ariaValueText = this.#panel.caption.textContent = caption;
    this.#scores.forEach((output, seat) => (output.value = scores[seat]));
    this.#display(this.#position);
  }
}

function textDisplay(frames, { text }) {
  return (position) => (text.textContent = frames[position].view);
}

function pictureDisplay(frames, { canvas }) {
  const context = canvas.getContext("2d");
  const loading = loadImages(frames.flatMap(({ view }) => view.map(([image]) => image)));
  const covers = ([, , , width, height]) => width === canvas.width && height === canvas.height;
  let painted = -1;

  return async (position) => {
    const images = await loading;
    const whole = frames.slice(0, position + 1).findLastIndex(({ view }) => view.some(covers));
    // Going forwards, what is on the canvas already is as good a start as a whole picture.
    const from = whole <= painted && painted <= position ? painted + 1 : whole;
    for (const { view } of frames.slice(from, position + 1)) {
      for (const [image, ...place] of view) context.drawImage(images.get(image), ...place);
    }
    painted = position;
  };
}

async function loadImages(indices) {
  const files = readJson("images");
  const load = (index) =>
    new Promise((resolve, reject) => {
      const image = element("img", { src: `data:image/webp;base64,${files[index]}` });
      image.addEventListener("load", () => resolve([index, image]));
      image.addEventListener("error", reject);
    });
  return new Map(await Promise.all([...new Set(indices)].map(load)));
}
