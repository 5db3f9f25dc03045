// Marks the mistakes that `arena analyse` has found in a replay.

/** Lists them under the player, and makes each the caption of the position after it. */
function markMistakes(id, { frames, players }, panel) {
  for (const [move, seat, words, losing, frame] of run.mistakes[id] ?? []) {
    const text = `Move ${move} by ${players[seat]}: ${words}`;
    // The last caption gives the result.
    if (frame !== null && frame < frames.length - 1) frames[frame].caption = text;
    const className = losing ? "alarm" : "";
    const button = element("button", { className, disabled: frame === null }, text);
    button.addEventListener("click", () => {
      panel.slider.value = frame;
      panel.slider.dispatchEvent(new Event("input"));
    });
    panel.mistakes.append(element("li", {}, button));
  }
}
