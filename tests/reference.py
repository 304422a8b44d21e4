"""Plays Omi with plain lists, straight from the rules. It imports nothing from the package."""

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
    "points": {},
    "scoring": None,
}
SUITS = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}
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
        self.trick_winners = []
        self.points = [0] * self.players
        self.swept = False
        self.begin_trick(self.dealer + 1)

    def begin_trick(self, leader):
        self.trick = []
        self.to_play = [seat for seat in self.clockwise_from(leader) if self.hands[seat]]

    def legal(self):
        return self.legal_among(self.hands[self.to_play[0]])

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
            is_trump = SUITS[card[1]] == self.rules["trumps"]
            return is_trump, card[1] == led[1], -1 if is_low else RANKS.index(card[0])

        return max(trick, key=strength)

    def play(self, card):
        assert card in self.legal()
        seat = self.to_play.pop(0)
        self.hands[seat].remove(card)
        self.trick.append((seat, card))
        self.history.append((seat, card))
        if not self.to_play:
            self.end_trick()

    def pay(self, seat, source, points):
        self.scores[seat] += points
        self.points[seat] += points
        self.earned[seat][source] += points

    def is_sweep(self, winner):
        won, size = self.trick_winners.count(winner), self.rules["hand_size"]
        if self.rules["sweep"] == "any":
            return won == size
        if self.rules["sweep"] == "first":
            return self.trick_winners == [winner] * size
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
            scores=padded(self.scores, 6, 0),
            tricks=[self.trick_winners.count(seat) for seat in range(6)],
            rules=SimpleNamespace(**self.rules),
        )

    def end_trick(self):
        winner, _ = self.best_of(self.trick)
        before = self.as_it_stood(winner)
        self.trick_winners.append(winner)
        self.pay(winner, "trick", self.rules["trick_points"])
        for seat, card in self.trick:
            if card[0] == "A":
                self.pay(winner, "ace", self.rules["ace_points"])
            for name in (card, card[0], SUITS[card[1]]):
                self.pay(winner, "house", self.rules["points"].get(name, 0))
            if seat != winner:
                self.pay(seat, "penalty", -self.rules["lost_trick_penalty"])
        if before.is_last:
            self.pay(winner, "house", self.rules["last_trick_bonus"])
        if self.is_sweep(winner):
            self.swept = True
            self.pay(winner, "bonus", self.rules["sweep_bonus"])
        if self.plugin:
            before.points = self.scores[winner] - before.scores[winner]
            self.pay(winner, "house", self.plugin(before) - before.points)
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

    def end_hand(self):
        self.sweeps += self.swept
        best = max(self.scores)
        if self.rules["hands"]:
            is_due = self.hand_number + 1 >= self.rules["hands"]
        else:
            is_due = best >= self.rules["target"]
        if is_due and self.scores.count(best) == 1:
            self.winner = self.scores.index(best)
        self.over = self.winner is not None or self.hand_number + 1 == self.rules["max_hands"]

    def view(self):
        """Returns what the seat on turn knows, with cards as numbers and sets as bit masks."""
        seat = self.to_play[0]
        seen = [card for _, card in self.history]
        best = self.best_of(self.trick) if self.trick else None
        beating = list(filter(self.would_head, self.legal()))
        return {
            "held": mask(self.hands[seat]),
            "legal": mask(self.legal()),
            "beating": mask(beating),
            "table": mask(card for _, card in self.trick),
            "played": mask(seen),
            "unseen": mask(set(self.cards) - set(seen) - set(self.hands[seat])),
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
            "scores": padded(self.scores, 6, 0),
            "tricks": [self.trick_winners.count(seat) for seat in range(6)],
            "history_card": padded([DECK.index(card) for card in seen], 52, -1),
            "history_seat": padded([seat for seat, _ in self.history], 52, -1),
        }


def mask(cards):
    return sum(1 << DECK.index(card) for card in cards)


def padded(values, size, filler):
    return list(values) + [filler] * (size - len(values))


def replay(transcript, plugin=None):
    """Checks every play and result of a transcript, and returns the game at its end."""
    game = Game(transcript["rules"], transcript["first_dealer"], plugin)
    for hand in transcript["hands"]:
        assert not game.over
        game.deal(hand["deck"].split())
        for card in hand["plays"].split():
            game.play(card)
        assert not game.to_play
        assert (game.trick_winners, game.points) == (hand["trick_winners"], hand["points"])
    assert game.over
    assert (game.scores, game.winner) == (transcript["scores"], transcript["winner"])
    return game
