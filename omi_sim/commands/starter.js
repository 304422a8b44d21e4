// A bot for omi-sim. Try it with: omi-sim check "exec:node FILE"
//
// It gets a JSON request on each line of its input, and prints one card or call for each.
// Print anything else with console.error. docs/programs.md in omi-sim describes every key.

/**
 * @typedef {object} Turn These are the keys that this bot reads.
 * @property {string} held Its cards, such as "2C 9D AH".
 * @property {string} legal The cards that it may play, or else the calls that it may make.
 * @property {string} table The cards of this trick so far, in order.
 * @property {string | null} trumps A suit, such as "hearts".
 */

const RANKS = "23456789TJQKA";

/** @type {(text: string) => string[]} */
const words = (text) => (text ? text.split(" ") : []);

/** @type {(card: string) => number} */
const rank = (card) => RANKS.indexOf(card[0]);

/** @type {(suit: string | null) => string} Returns the letter that a suit's cards end in. */
const letter = (suit) => (suit ? suit[0].toUpperCase() : "");

/**
 * Calls its longest suit, takes tricks cheaply, and otherwise plays its lowest card.
 * @param {Turn} turn
 * @returns {string}
 */
function choose(turn) {
  const legal = words(turn.legal);
  if (legal.includes("pass")) return "pass"; // or "kapothi", to promise the last two tricks
  if (legal.includes("hearts")) {
    /** @type {(suit: string) => number} */
    const length = (suit) => words(turn.held).filter((card) => card[1] === letter(suit)).length;
    return legal.reduce((best, suit) => (length(suit) > length(best) ? suit : best));
  }

  const cards = legal.sort((a, b) => rank(a) - rank(b));
  const table = words(turn.table);
  if (table.length === 0) {
    // A led ace ranks lowest under the standard rules, so keep aces back.
    return cards.filter((card) => card[0] !== "A").pop() ?? cards[0];
  }

  /** @type {(card: string) => number} */
  const strength = (card) => {
    if (card[1] === letter(turn.trumps)) return 100 + rank(card);
    return card[1] === table[0][1] ? rank(card) : -1;
  };
  const toBeat = Math.max(...table.map(strength));
  return cards.find((card) => strength(card) > toBeat) ?? cards[0];

  // Ideas: turn.history has this hand's cards so far, turn.scores the totals, and turn.seed is for
  // chance. Many games go on at once, so keep what you remember in a Map, under turn.slot.
}

import("node:readline").then(({ createInterface }) => {
  createInterface({ input: process.stdin }).on("line", (line) => {
    console.log(choose(JSON.parse(line)));
  });
});
