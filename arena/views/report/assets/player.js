// The replay viewer. A frame is the game's text, or patches to paint over the frame before it.

const PLAYER_KEYS = ["ArrowLeft", "ArrowRight", "Home", "End", " "];

/** Whether a player should have this key, which then does nothing else. */
function takesKey(event) {
  const { key, target } = event;
  const typing = target.matches("select, pre[tabindex], code");
  const pressing = key === " " && target.matches("button, a");
  if (!PLAYER_KEYS.includes(key) || typing || pressing) return false;
  event.preventDefault();
  return true;
}

/** Names the players and sizes the screen, which can be done before there are any frames. */
function setStage(panel, players, canvas) {
  panel.scores = players.map(() => element("output", { ariaLive: "off" }));
  panel.players.append(...players.map((name, n) => element("span", {}, name, panel.scores[n])));
  if (canvas) [panel.canvas.width, panel.canvas.height] = canvas;
  panel[canvas ? "text" : "canvas"].remove();
}

/** `images` is null for a game that is shown as text. `onEnd` is called when it has played out. */
class Player {
  #frames;
  #secondsPerFrame;
  #panel;
  #onEnd;
  #display;
  #position = 0;
  #animation = null;

  constructor(replay, panel, images, onEnd = () => {}) {
    this.#frames = replay.frames;
    this.#secondsPerFrame = replay.secondsPerFrame;
    this.#panel = panel;
    this.#onEnd = onEnd;
    this.#display = (images ? pictureDisplay : textDisplay)(replay.frames, panel, images);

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
    this.#panel.scores.forEach((output, seat) => (output.value = scores[seat]));
    this.#display(this.#position);
    if (this.#position === this.#last) this.#onEnd();
  }
}

function textDisplay(frames, { text }) {
  return (position) => (text.textContent = frames[position].view);
}

function pictureDisplay(frames, { canvas }, files) {
  const context = canvas.getContext("2d");
  const loading = loadImages(files, frames.flatMap(({ view }) => view.map(([image]) => image)));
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

async function loadImages(files, indices) {
  const load = (index) =>
    new Promise((resolve, reject) => {
      const image = element("img", { src: `data:image/webp;base64,${files[index]}` });
      image.addEventListener("load", () => resolve([index, image]));
      image.addEventListener("error", reject);
    });
  return new Map(await Promise.all([...new Set(indices)].map(load)));
}
