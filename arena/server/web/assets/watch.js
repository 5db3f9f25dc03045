// A stored game in the report's player.

let currentPlayer = null;
document.addEventListener("keydown", (event) => {
  if (currentPlayer && !event.target.matches("[type=checkbox]") && takesKey(event)) {
    currentPlayer.press(event.key);
  }
});

function mountPlayer(place, replay, onEnd) {
  const panel = stamp("player");
  setStage(panel, replay.players, replay.canvas);
  place.replaceChildren(panel.content);
  currentPlayer = new Player(replay, panel, replay.canvas && replay.images, onEnd);
  return currentPlayer;
}

const watchPlace = document.getElementById("watch");
if (watchPlace) {
  ask(watchPlace.dataset.frames).then(
    (replay) => mountPlayer(watchPlace, replay),
    ({ message }) => watchPlace.append(element("p", { role: "alert" }, message)),
  );
}
