// A Connect Four bot that builds on its own tallest column.
//
//     arena match connect4 "exe:node examples/programs/stacker.js" random

const readline = require("node:readline");

function choose({ observation: [mine], legal, seed }) {
  const stones = (column) => mine.filter((row) => row[column]).length;
  const most = Math.max(...legal.map(stones));
  const best = legal.filter((column) => stones(column) === most);
  return best[seed % best.length];
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const message = JSON.parse(line);
  if (message.type === "hello") {
    console.error(`playing ${message.game}`); // Standard error is the bot's log.
    console.log(JSON.stringify({ ready: true }));
  } else if (message.type === "turn") {
    console.log(JSON.stringify({ action: choose(message) }));
  }
});
