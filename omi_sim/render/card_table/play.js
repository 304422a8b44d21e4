// Shows the game that the server holds, and sends it the person's moves. It knows no rule.

/**
 * @typedef {object} State
 * @property {string} at Names this point of this game, so that a stale tab cannot move.
 * @property {"you" | "wait" | "deal" | "over" | "broken"} due What must happen next.
 * @property {number} pause How long the scene stays, in milliseconds, if `due` is "wait".
 * @property {string} table HTML.
 * @property {string} last HTML.
 * @property {string} advice HTML.
 * @property {string} news Plain text.
 * @property {string} problem Plain text.
 * @property {string} level
 */

const LOST = "The server does not answer. If you stopped it, start another with omi-sim play --web.";

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
const menu = (id) => /** @type {HTMLSelectElement | null} */ (document.getElementById(id));
/** @param {string} selector */
const all = (selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);

/** @type {State | undefined} */
let state;
let timer = 0;
let latestRequest = 0;
let usesKeys = false;

/** @param {string} due */
function showButtons(due) {
  for (const each of all("[data-when]")) each.hidden = !each.dataset.when?.split(" ").includes(due);
}

/** Puts the focus on the next thing to press, unless the person is busy with something else. */
function moveFocus() {
  const active = /** @type {HTMLElement | null} */ (document.activeElement);
  if (active && active !== document.body && !active.hidden) return;
  const [first] = all("#table :is(.legal, .calls) button, .controls .main:not([hidden])");
  first?.focus({ preventScroll: true, ...{ focusVisible: usesKeys } });
}

/** @param {State} next */
function show(next) {
  if (next.table !== state?.table) {
    byId("table").classList.toggle("moving", next.at !== state?.at);
    byId("table").innerHTML = next.table;
  }
  if (next.advice !== state?.advice) byId("advice").innerHTML = next.advice;
  const levels = menu("level");
  if (levels && next.level !== state?.level) levels.value = next.level;
  state = next;
  byId("last").innerHTML = next.last;
  byId("news").textContent = next.news;
  byId("problem").textContent = next.problem;
  showButtons(next.due);
  moveFocus();
  if (next.due === "wait") {
    timer = window.setTimeout(() => ask("next"), next.pause * Number(menu("pace")?.value));
  }
}

/**
 * Asks the server to do something, and shows the game as it then stands.
 * @param {string} action
 * @param {string} [choice] A move, or a level.
 * @returns {Promise<boolean>} Whether the game was where the page thought, and all went well.
 */
async function ask(action, choice = "") {
  clearTimeout(timer);
  const request = ++latestRequest;
  try {
    const response = await fetch(`/${action}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ at: state?.at ?? "", choice }),
    });
    const next = /** @type {State} */ (await response.json());
    const isSamePoint = next.at === state?.at;
    if (request === latestRequest) show(next);
    return isSamePoint && !next.problem;
  } catch {
    byId("problem").textContent = LOST;
    byId("news").textContent = "";
    showButtons("lost");
    return false;
  }
}

/**
 * @param {string} action
 * @param {string} waiting What to say until the server has answered.
 * @param {string} [choice]
 */
function askAndWait(action, waiting, choice) {
  byId("news").textContent = waiting;
  return ask(action, choice);
}

const hint = () => askAndWait("hint", "Working out what each move is worth…");

function newGame() {
  /** @type {HTMLElement | null} */ (document.activeElement)?.blur();
  window.scrollTo(0, 0);
  askAndWait("new", "Seating the bots…", menu("level")?.value);
}

byId("hint").addEventListener("click", hint);
byId("deal").addEventListener("click", () => ask("next"));
byId("retry").addEventListener("click", () => ask("state"));
byId("again").addEventListener("click", newGame);
byId("new").addEventListener("click", () => {
  const isUnderWay = state && !["over", "broken"].includes(state.due);
  if (!isUnderWay || confirm("Give up this game, and start another?")) newGame();
});
byId("judge").addEventListener("click", async () => {
  const waiting = "The judge is going through every move. This takes some seconds…";
  if (await askAndWait("judge", waiting)) location.assign("/judged");
});
byId("table").addEventListener("click", (event) => {
  const move = /** @type {HTMLElement} */ (event.target).closest("button")?.dataset.move;
  if (move) ask("move", move);
});

document.addEventListener("pointerdown", () => (usesKeys = false));
document.addEventListener("keydown", (event) => {
  usesKeys = true;
  if (event.repeat && event.key === "Enter") event.preventDefault(); // or it would play every card
  const target = /** @type {HTMLElement} */ (event.target);
  if (state?.due !== "you" || event.altKey || event.ctrlKey || event.metaKey) return;
  if (target.closest("select")) return;
  if (event.key === "?") hint();
  if (event.key === "ArrowLeft" || event.key === "ArrowRight") {
    const moves = all("#table button");
    const step = event.key === "ArrowLeft" ? -1 : 1;
    moves.at((moves.indexOf(target) + step) % moves.length)?.focus();
    event.preventDefault();
  }
});

ask("state");
