"""Omi with plain lists, straight from the rules. It imports nothing from the package."""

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
}


class Game:
    def __init__(self, rules, first_dealer):
        self.rules = STANDARD | rules
        self.players = self.rules["players"]
        self.first_dealer = first_dealer
        self.scores = [0] * self.players
        self.earned = [
            {"trick": 0, "ace": 0, "bonus": 0, "penalty": 0} for _ in range(self.players)
        ]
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
        held = self.hands[self.to_play[0]]
        if not self.trick:
            return list(held)
        led = self.trick[0][1]
        if self.rules["led_ace"] == "free" and led[0] == "A" and len(self.trick) == 1:
            return list(held)
        return [card for card in held if card[1] == led[1]] or list(held)

    def best_of(self, trick):
        led = trick[0][1]

        def strength(play):
            card = play[1]
            if card[1] != led[1]:
                return -2
            if card == led and card[0] == "A" and self.rules["led_ace"] == "low":
                return -1
            return RANKS.index(card[0])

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

    def end_trick(self):
        winner, _ = self.best_of(self.trick)
        self.trick_winners.append(winner)
        self.pay(winner, "trick", self.rules["trick_points"])
        for seat, card in self.trick:
            if card[0] == "A":
                self.pay(winner, "ace", self.rules["ace_points"])
            if seat != winner:
                self.pay(seat, "penalty", -self.rules["lost_trick_penalty"])
        if self.is_sweep(winner):
            self.swept = True
            self.pay(winner, "bonus", self.rules["sweep_bonus"])
        if self.rules["finish"] == "trick" and self.scores[winner] >= self.rules["target"]:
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
        if best >= self.rules["target"] and self.scores.count(best) == 1:
            self.winner = self.scores.index(best)
        self.over = self.winner is not None or self.hand_number + 1 == self.rules["max_hands"]

    def view(self):
        """What the seat on turn knows, with cards as numbers and sets as bit masks."""
        seat = self.to_play[0]
        seen = [card for _, card in self.history]
        best = self.best_of(self.trick) if self.trick else None
        beating = [c for c in self.legal() if self.best_of([*self.trick, (seat, c)])[1] == c]
        return {
            "held": mask(self.hands[seat]),
            "legal": mask(self.legal()),
            "beating": mask(beating),
            "table": mask(card for _, card in self.trick),
            "played": mask(seen),
            "unseen": mask(set(DECK) - set(seen) - set(self.hands[seat])),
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


def replay(transcript):
    """The game at the end of a transcript, having checked every play and result in it."""
    game = Game(transcript["rules"], transcript["first_dealer"])
    for hand in transcript["hands"]:
        assert not game.over
        assert sorted(hand["deck"].split()) == sorted(DECK)
        game.deal(hand["deck"].split())
        for card in hand["plays"].split():
            game.play(card)
        assert not game.to_play
        assert (game.trick_winners, game.points) == (hand["trick_winners"], hand["points"])
    assert game.over
    assert (game.scores, game.winner) == (transcript["scores"], transcript["winner"])
    return game
