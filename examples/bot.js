// A bot in JavaScript that remembers: omi-sim duel "exec:node examples/bot.js" random
//
// It plays its highest card until it has more tricks than it had in the last hand, and then a
// random one. That is not good play, but it shows how to keep the rules, to keep a memory for each
// slot, and to take chance from the seed.

/**
 * @typedef {object} Turn
 * @property {number} slot
 * @property {boolean} first
 * @property {number} seed
 * @property {number} seat
 * @property {number} hand_number
 * @property {string} legal
 * @property {string} table
 * @property {number[]} tricks
 * @property {{led_ace: string}} [rules]
 */

/** @typedef {{hand: number, tricks: number, tricksBefore: number}} Memory */

/** @type {Map<number, Memory>} Many games go on at once, so each slot has its own. */
const memories = new Map();
let ledAceIsLow = true;

/** @type {(turn: Turn) => string} */
function answer(turn) {
  if (turn.rules) ledAceIsLow = turn.rules.led_ace !== "high"; // they come only when they change
  if (turn.first) memories.set(turn.slot, { hand: turn.hand_number, tricks: 0, tricksBefore: 0 });
  const memory = /** @type {Memory} */ (memories.get(turn.slot));
  if (memory.hand !== turn.hand_number) {
    Object.assign(memory, { hand: turn.hand_number, tricksBefore: memory.tricks });
  }
  memory.tricks = turn.tricks[turn.seat];

  const legal = turn.legal.split(" ");
  if (legal.includes("pass")) return "pass";
  if (legal.includes("hearts") || memory.tricks > memory.tricksBefore) {
    return legal[turn.seed % legal.length]; // Math.random would make runs unrepeatable
  }
  const ranks = turn.table === "" && ledAceIsLow ? "A23456789TJQK" : "23456789TJQKA";
  return legal.reduce((a, b) => (ranks.indexOf(b[0]) > ranks.indexOf(a[0]) ? b : a));
}

import("node:readline").then(({ createInterface }) => {
  createInterface({ input: process.stdin }).on("line", (line) => {
    console.log(answer(JSON.parse(line)));
  });
});
