"""Plays Omi with plain lists, straight from the rules. It imports nothing from the package."""

import math
from types import SimpleNamespace

RANKS = "23456789TJQKA"
DECK = [rank + suit for suit in "CDHS" for rank in RANKS]
STANDARD = {
    "players": 4,
    "hand_size": 7,
    "draw": True,
    "leftover": "play",
    "led_ace": "low",
    "trick_points": 10,
    "ace_points": 25,
    "sweep_bonus": 100,
    "sweep": "all",
    "lost_trick_penalty": 0,
    "target": 500,
    "finish": "hand",
    "max_hands": 200,
    "deck": 52,
    "trumps": "none",
    "must_beat": False,
    "last_trick_bonus": 0,
    "hands": 0,
    "teams": 0,
    "call_after": 4,
    "score": "points",
    "caller_tokens": 1,
    "defender_tokens": 2,
    "kapothi_tokens": 3,
    "tie_tokens": 1,
    "ties": "pile",
    "kapothi": "automatic",
    "failed_kapothi_tokens": 4,
    "points": {},
    "scoring": None,
}
SUITS = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}
MOVES = [*DECK, *SUITS.values(), "pass", "kapothi"]
SOURCES = ("trick", "ace", "bonus", "penalty", "house")


class Game:
    def __init__(self, rules, first_dealer, plugin=None):
        self.rules = STANDARD | rules
        self.plugin = plugin
        self.cards = [c for c in DECK if c[0] in RANKS[-self.rules["deck"] // 4 :]]
        self.players = self.rules["players"]
        self.first_dealer = first_dealer
        self.scores = [0] * self.players
        self.earned = [dict.fromkeys(SOURCES, 0) for _ in range(self.players)]
        self.hand_number = -1
        self.sweeps = 0
        self.over = False
        self.winner = None
        self.to_play = []
        self.sides = self.rules["teams"] or self.players
        self.waiting = 0
        self.awards = []  # for each hand under tokens: the side, how it won, and what had waited

    def team_of(self, seat):
        return list(range(seat % self.sides, self.players, self.sides))

    def clockwise_from(self, seat):
        return [(seat + step) % self.players for step in range(self.players)]

    def deal(self, deck):
        self.hand_number += 1
        self.dealer = (self.first_dealer + self.hand_number) % self.players
        self.stock = list(deck)
        assert sorted(self.stock) == sorted(self.cards)
        self.hands = [[] for _ in range(self.players)]
        for _ in range(self.rules["hand_size"]):
            for seat in self.clockwise_from(self.dealer + 1):
                self.hands[seat].append(self.stock.pop(0))
        if not self.rules["draw"]:
            self.stock = []
        while self.rules["leftover"] == "aside" and len(self.stock) % self.players:
            self.stock.pop()
        self.history = []
        self.scores_at_deal = list(self.scores)
        self.trick_winners = []
        self.points = [0] * self.players
        self.swept = False
        self.caller, self.announcer = (self.dealer + 1) % self.players, None
        self.trumps = self.rules["trumps"]
        self.calls = list(SUITS.values()) if self.trumps == "called" else []
        self.begin_trick(self.dealer + 1)

    def seen_by(self, seat):
        return self.hands[seat][: self.rules["call_after"] if self.trumps == "called" else None]

    def call(self, call):
        assert call in self.calls
        self.calls = []
        if call == "kapothi":
            self.announcer = self.to_play[0]
        elif call != "pass":
            self.trumps = call

    def engines_call(self):
        if "pass" in self.calls:
            return "pass"
        ranks = {suit: [] for suit in SUITS}
        for card in self.seen_by(self.caller):
            ranks[card[1]].append(RANKS.index(card[0]))
        return SUITS[max(ranks, key=lambda suit: (len(ranks[suit]), sum(ranks[suit])))]

    def begin_trick(self, leader):
        self.trick = []
        self.to_play = [seat for seat in self.clockwise_from(leader) if self.hands[seat]]

    def legal(self):
        return self.calls or self.legal_among(self.hands[self.to_play[0]])

    def legal_among(self, held):
        if not self.trick:
            return list(held)
        led, allowed = self.trick[0][1], list(held)
        if not (self.rules["led_ace"] == "free" and led[0] == "A" and len(self.trick) == 1):
            allowed = [card for card in held if card[1] == led[1]] or allowed
        if self.rules["must_beat"]:
            allowed = list(filter(self.would_head, allowed)) or allowed
        return allowed

    def would_head(self, card):
        return self.best_of([*self.trick, (self.to_play[0], card)])[1] == card

    def best_of(self, trick):
        led = trick[0][1]

        def strength(play):
            card = play[1]
            is_low = card == led and card[0] == "A" and self.rules["led_ace"] == "low"
            is_trump = SUITS[card[1]] == self.trumps
            return is_trump, card[1] == led[1], -1 if is_low else RANKS.index(card[0])

        return max(trick, key=strength)

    def play(self, card):
        assert card in self.legal()
        if self.calls:
            self.call(card)
            return
        seat = self.to_play.pop(0)
        self.hands[seat].remove(card)
        self.trick.append((seat, card))
        self.history.append((seat, card))
        if not self.to_play:
            self.end_trick()

    def pay(self, seat, source, points):
        for member in self.team_of(seat):
            self.scores[member] += points
            self.points[member] += points
            self.earned[member][source] += points

    def tricks_of_team(self, seat):
        return sum(winner in self.team_of(seat) for winner in self.trick_winners)

    def is_sweep(self, winner):
        won, size = self.tricks_of_team(winner), self.rules["hand_size"]
        if self.rules["sweep"] == "any":
            return won == size
        if self.rules["sweep"] == "first":
            return won == size == len(self.trick_winners)
        return won == len(self.trick_winners) and not any(self.hands) and not self.stock

    def as_it_stood(self, winner):
        """Returns what a scoring plugin is told of the trick, except for its points."""
        return SimpleNamespace(
            cards=mask(card for _, card in self.trick),
            winner=winner,
            leader=self.trick[0][0],
            number=len(self.trick_winners),
            hand_number=self.hand_number,
            is_last=int(not any(self.hands) and not self.stock),
            players=self.players,
            dealer=self.dealer,
            scores_at_deal=padded(self.scores_at_deal, 6, 0),
            scores=padded(self.scores, 6, 0),
            tricks=[self.trick_winners.count(seat) for seat in range(6)],
            rules=SimpleNamespace(**self.rules),
        )

    def end_trick(self):
        winner, _ = self.best_of(self.trick)
        before = self.as_it_stood(winner)
        self.trick_winners.append(winner)
        if self.rules["score"] == "points":
            self.score_trick(winner, before)
            stops_early = self.rules["finish"] == "trick" and not self.rules["hands"]
            if stops_early and self.scores[winner] >= self.rules["target"]:
                self.end_hand()
                return
        for seat in self.clockwise_from(winner):
            if self.stock:
                self.hands[seat].append(self.stock.pop(0))
        self.begin_trick(winner)
        if not self.to_play:
            self.end_hand()
        elif self.rules["score"] == "tokens" and self.rules["kapothi"] == "announced":
            cards_left = len(self.stock) + sum(map(len, self.hands))
            has_all = self.tricks_of_team(winner) == len(self.trick_winners)
            if has_all and math.ceil(cards_left / self.players) == 2:
                self.calls = ["pass", "kapothi"]

    def score_trick(self, winner, before):
        self.pay(winner, "trick", self.rules["trick_points"])
        for side in {seat % self.sides for seat, _ in self.trick} - {winner % self.sides}:
            self.pay(side, "penalty", -self.rules["lost_trick_penalty"])
        for _, card in self.trick:
            if card[0] == "A":
                self.pay(winner, "ace", self.rules["ace_points"])
            for name in (card, card[0], SUITS[card[1]]):
                self.pay(winner, "house", self.rules["points"].get(name, 0))
        if before.is_last:
            self.pay(winner, "house", self.rules["last_trick_bonus"])
        if self.is_sweep(winner):
            self.swept = True
            self.pay(winner, "bonus", self.rules["sweep_bonus"])
        if self.plugin:
            before.points = self.scores[winner] - before.scores[winner]
            self.pay(winner, "house", self.plugin(before) - before.points)

    def score_tokens(self):
        callers, defenders = self.caller % 2, (self.caller + 1) % 2
        tricks = [self.tricks_of_team(side) for side in (0, 1)]
        if self.announcer is not None and min(tricks) == 0:
            side, way = self.announcer % 2, "kapothi"
        elif self.announcer is not None:
            side, way = (self.announcer + 1) % 2, "failed_kapothi"
        elif tricks[0] == tricks[1]:
            self.waiting = self.rules["tie_tokens"] + self.waiting * (self.rules["ties"] == "pile")
            self.awards.append((None, "tie", 0))
            return
        elif min(tricks) == 0 and self.rules["kapothi"] == "automatic":
            side, way = tricks.index(max(tricks)), "kapothi"
        elif tricks[callers] > tricks[defenders]:
            side, way = callers, "caller"
        else:
            side, way = defenders, "defender"
        self.pay(side, "house", self.rules[f"{way}_tokens"] + self.waiting)
        self.awards.append((side, way, self.waiting))
        self.waiting = 0

    def end_hand(self):
        if self.rules["score"] == "tokens":
            self.score_tokens()
        self.sweeps += self.swept
        best = max(self.scores)
        if self.rules["hands"]:
            is_due = self.hand_number + 1 >= self.rules["hands"]
        else:
            is_due = best >= self.rules["target"]
        if is_due and self.scores[: self.sides].count(best) == 1:
            self.winner = self.scores.index(best)
        self.over = self.winner is not None or self.hand_number + 1 == self.rules["max_hands"]

    def view(self):
        """Returns what the seat on turn knows, with cards as numbers and sets as bit masks."""
        seat = self.to_play[0]
        seen = [card for _, card in self.history]
        best = self.best_of(self.trick) if self.trick else None
        beating = [] if self.calls else list(filter(self.would_head, self.legal()))
        return {
            "held": mask(self.seen_by(seat)),
            "legal": mask(self.legal()),
            "beating": mask(beating),
            "table": mask(card for _, card in self.trick),
            "played": mask(seen),
            "unseen": mask(set(self.cards) - set(seen) - set(self.seen_by(seat))),
            "position": len(self.trick),
            "trick_size": len(self.trick) + len(self.to_play),
            "led_suit": "CDHS".index(self.trick[0][1][1]) if self.trick else -1,
            "winning_card": DECK.index(best[1]) if best else -1,
            "winning_seat": best[0] if best else -1,
            "seat": seat,
            "dealer": self.dealer,
            "hand_number": self.hand_number,
            "players": self.players,
            "stock": len(self.stock),
            "plays": len(self.history),
            "side": seat % self.sides,
            "partner_heads": int(bool(best) and best[0] in self.team_of(seat)),
            "caller": self.caller,
            "announcer": -1 if self.announcer is None else self.announcer,
            "waiting_tokens": self.waiting,
            "cards_only": 0,
            "trumps": list(SUITS.values()).index(self.trumps) if self.trumps in MOVES else -1,
            "scores": padded(self.scores, 6, 0),
            "tricks": [self.trick_winners.count(seat) for seat in range(6)],
            "history_card": padded([DECK.index(card) for card in seen], 52, -1),
            "history_seat": padded([seat for seat, _ in self.history], 52, -1),
            "scores_at_deal": padded(self.scores_at_deal, 6, 0),
        }


def mask(cards):
    return sum(1 << MOVES.index(card) for card in cards)


def padded(values, size, filler):
    return list(values) + [filler] * (size - len(values))


def moves_of(hand, game):
    """Yields the calls and cards of a transcript's hand, as they fall due in the game."""
    for card in hand["plays"].split():
        if "pass" in game.calls:
            yield "kapothi" if hand.get("kapothi") else "pass"
        elif game.calls:
            yield hand["trumps"]
        yield card


def replay(transcript, plugin=None):
    """Checks every play and result of a transcript, and returns the game at its end."""
    game = Game(transcript["rules"], transcript["first_dealer"], plugin)
    for hand in transcript["hands"]:
        assert not game.over
        game.deal(hand["deck"].split())
        for move in moves_of(hand, game):
            game.play(move)
        assert not game.to_play
        assert hand.get("kapothi", False) == (game.announcer is not None)
        assert (game.trick_winners, game.points) == (hand["trick_winners"], hand["points"])
    assert game.over
    assert (game.scores, game.winner) == (transcript["scores"], transcript["winner"])
    return game
