// Steps through the scenes of finished games. `pages.py` has drawn them all in advance.

/**
 * @typedef {object} Scene
 * @property {string} address
 * @property {"call" | "card" | "taken" | "scored"} moment
 * @property {number} hand
 * @property {number} turn The seat that is to move, or -1.
 * @property {string} table HTML, with every hand face up.
 * @property {string} news Plain text.
 * @property {string} worths HTML.
 *
 * @typedef {object} Game
 * @property {number} number
 * @property {string[]} seats Their names.
 * @property {Scene[]} scenes
 * @property {Record<number, string>} tricks HTML, by hand.
 * @property {string} verdict HTML.
 * @property {string} rules HTML.
 */

const ALL_HANDS = -1;
const MILLISECONDS = { call: 1200, card: 600, taken: 1200, scored: 2500 };

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
const menu = (id) => /** @type {HTMLSelectElement} */ (byId(id));
/** @param {string} selector */
const all = (selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);

/** @returns {Promise<Game[]>} */
function unpackGames() {
  const bytes = Uint8Array.from(atob(byId("games").textContent ?? ""), (x) => x.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

const games = await unpackGames();
let game = games[0];
let now = 0; // the number of the scene that is shown
let seat = ALL_HANDS;
let bottom = 0; // the seat that sits nearest
let timer = 0; // 0 unless the game is playing by itself

function turnTable() {
  const players = game.seats.length;
  for (const each of all("#table [data-seat]")) {
    each.dataset.place = String((Number(each.dataset.seat) - bottom + players) % players);
  }
}

function hideOtherHands() {
  for (const cards of all(`#table .seat:not([data-seat="${seat}"]) ul.cards`)) {
    const back = '<span><svg class="card"><use href="#omi-back"/></svg></span>';
    const label = `role="img" aria-label="${cards.ariaLabel}, face down"`;
    cards.outerHTML = `<div class="cards" ${label}>${back.repeat(cards.children.length)}</div>`;
  }
}

function updateAddress() {
  const parts = [game.scenes[now].address];
  if (games.length > 1) parts.unshift(`game=${game.number}`);
  if (seat !== ALL_HANDS) parts.push(`seat=${seat}`);
  // Inside a tournament's report, the address is the report's.
  if (window.top === window) history.replaceState(null, "", `#${parts.join("&")}`);
}

/** @param {number} number */
function show(number) {
  const [before, last] = [now, game.scenes.length - 1];
  now = Math.max(0, Math.min(number, last));
  const scene = game.scenes[now];
  byId("table").classList.toggle("moving", now === before + 1);
  byId("table").innerHTML = scene.table;
  if (seat !== ALL_HANDS) {
    bottom = seat;
    hideOtherHands();
  }
  turnTable();
  byId("news").textContent = scene.news;
  byId("worths").innerHTML = seat === ALL_HANDS || seat === scene.turn ? scene.worths : "";
  if (byId("tricks").dataset.hand !== `${game.number} ${scene.hand}`) {
    byId("tricks").dataset.hand = `${game.number} ${scene.hand}`;
    byId("tricks").innerHTML = game.tricks[scene.hand];
  }
  for (const jump of all("[data-scene]")) {
    const target = Number(jump.dataset.scene);
    jump.ariaCurrent = target === now ? "true" : null;
    const trick = /** @type {HTMLElement | null} */ (jump.closest("#tricks li"));
    if (trick) trick.hidden = target > now;
  }
  for (const cursor of all("#cursor")) cursor.style.left = `${(100 * now) / Math.max(last, 1)}%`;
}

/** @param {number} number */
function jumpTo(number) {
  pause();
  show(number);
  updateAddress();
}

/**
 * Goes to the next or the previous card, finished trick, or start of a hand.
 * @param {string} unit
 * @param {number} direction 1 or -1.
 */
function step(unit, direction) {
  const scenes = game.scenes;
  /** @param {number} number */
  const isStop = (number) =>
    unit === "card" ||
    (unit === "trick" && scenes[number].moment === "taken") ||
    (unit === "hand" && scenes[number].hand !== scenes[number - 1].hand);
  let number = now + direction;
  while (number > 0 && number < scenes.length - 1 && !isStop(number)) number += direction;
  jumpTo(number);
}

function pause() {
  clearTimeout(timer);
  timer = 0;
  byId("play").textContent = "Play";
}

function playOn() {
  if (now === game.scenes.length - 1) return pause();
  byId("play").textContent = "Pause";
  timer = window.setTimeout(() => {
    show(now + 1);
    updateAddress();
    playOn();
  }, MILLISECONDS[game.scenes[now].moment] * Number(menu("pace").value));
}

function playOrPause() {
  if (timer) return pause();
  if (now === game.scenes.length - 1) jumpTo(0);
  playOn();
}

/** @param {string} address */
function open(address) {
  const wanted = new URLSearchParams(address);
  game = games.find((each) => String(each.number) === wanted.get("game")) ?? games[0];
  seat = game.seats.findIndex((_, number) => String(number) === wanted.get("seat"));
  bottom = 0;
  menu("game").value = String(game.number);
  menu("seat").replaceChildren(
    new Option("all hands", String(ALL_HANDS)),
    ...game.seats.map((name, number) => new Option(`what ${name} knew`, String(number))),
  );
  menu("seat").value = String(seat);
  byId("verdict").innerHTML = game.verdict;
  byId("rules").innerHTML = game.rules;
  const hand = `hand=${wanted.get("hand")}&`;
  const play = `${hand}play=${wanted.get("play")}`;
  const exact = wanted.has("at") ? `${play}&at=${wanted.get("at")}` : play;
  const found = game.scenes.findIndex((scene) => scene.address === exact);
  pause();
  show(found >= 0 ? found : game.scenes.findIndex((scene) => scene.address.startsWith(hand)));
}

document.addEventListener("click", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  const { step: unit, direction, scene } = target.closest("button")?.dataset ?? {};
  if (unit) {
    step(unit, Number(direction));
    if (event.detail) target.closest("button")?.blur(); // so that Space then plays, after a click
  } else if (scene) {
    if (target.closest("#verdict")) bottom = game.scenes[Number(scene)].turn;
    jumpTo(Number(scene));
    byId("table").scrollIntoView({ block: "nearest" });
  } else if (target.closest("#plot")) {
    const { left, width } = byId("plot").getBoundingClientRect();
    jumpTo(Math.round(((event.clientX - left) / width) * (game.scenes.length - 1)));
  }
});

document.addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.altKey || event.ctrlKey || event.metaKey || target.closest("select")) return;
  if (event.key === " " && target.closest("button, summary")) return;
  const unit = event.shiftKey ? "trick" : "card";
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    ArrowLeft: () => step(unit, -1),
    ArrowRight: () => step(unit, 1),
    PageUp: () => step("hand", -1),
    PageDown: () => step("hand", 1),
    Home: () => jumpTo(0),
    End: () => jumpTo(Infinity),
    " ": playOrPause,
  };
  if (actions[event.key]) event.preventDefault();
  actions[event.key]?.();
});

byId("play").addEventListener("click", playOrPause);
menu("seat").addEventListener("change", () => {
  seat = Number(menu("seat").value);
  jumpTo(now);
});
menu("game").addEventListener("change", () => {
  open(`game=${menu("game").value}`);
  updateAddress();
});
window.addEventListener("hashchange", () => open(location.hash.slice(1)));
open(location.hash.slice(1));
