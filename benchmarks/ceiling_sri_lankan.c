/* The speed ceiling of the Sri Lankan game: four random bots inlined, with random calls, tokens and
 * whole games, but no views, checks or statistics. Prints hands per second last.
 * It is built and run as ceiling.c is. A card is one bit of 32, with a byte for each suit. */
#ifdef PDEP
#include <immintrin.h>
#endif
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SEATS = 4, HAND = 8, DECK = 32, TARGET = 10 };
static uint64_t state = 1;

static inline unsigned below(unsigned n) {
    state += 0xa0761d6478bd642fULL;
    __uint128_t m = (__uint128_t)state * (state ^ 0xe7037ed1a0b428dbULL);
    return (uint64_t)(uint32_t)((m >> 64) ^ m) * n >> 32;
}

static inline uint32_t any_of(uint32_t cards) {
    unsigned n = below(__builtin_popcount(cards));
#ifdef PDEP
    return _pdep_u32(1u << n, cards);
#else
    uint32_t without_lowest[HAND]; /* a table, since a loop of n steps would mispredict */
    for (int i = 0; i < HAND; i++, cards &= cards - 1) without_lowest[i] = cards;
    return without_lowest[n] & -without_lowest[n];
#endif
}

/* Returns the tricks that the caller's team takes. */
static int play_hand(int caller) {
    uint32_t deck[DECK], hand[SEATS] = {0}, trumps = 0xffu << 8 * below(4);
    int leader = caller, taken = 0;
    for (int i = 0; i < DECK; i++) {
        unsigned j = below(i + 1);
        deck[i] = deck[j];
        deck[j] = 1u << i;
    }
    for (int i = 0; i < DECK; i++) hand[i % SEATS] |= deck[i];
    for (int trick = 0; trick < HAND; trick++) {
        uint32_t led = any_of(hand[leader]), suit = 0xffu << (__builtin_ctz(led) & 24);
        uint64_t best = (uint64_t)(led & trumps) << 32 | led;
        int winner = leader;
        hand[leader] ^= led;
        for (int k = 1; k < SEATS; k++) {
            int seat = (leader + k) % SEATS;
            uint32_t follow = hand[seat] & suit, card = any_of(follow ? follow : hand[seat]);
            uint64_t strength = (uint64_t)(card & trumps) << 32 | (card & suit);
            hand[seat] ^= card;
            winner = strength > best ? seat : winner;
            best = strength > best ? strength : best;
        }
        taken += (winner ^ caller ^ 1) & 1;
        leader = winner;
    }
    return taken;
}

int main(int argc, char **argv) {
    long hands = argc > 1 ? atol(argv[1]) : 5000000, games = 0;
    int tokens[2] = {0}, waiting = 0;
    struct timespec a, b;
    clock_gettime(CLOCK_MONOTONIC, &a);
    for (long i = 0; i < hands; i++) {
        int taken = play_hand(i % SEATS), lost = taken < HAND / 2, side = (i + lost) % 2;
        if (taken == HAND / 2) {
            waiting++;
            continue;
        }
        tokens[side] += (taken % HAND == 0 ? 3 : 1 + lost) + waiting;
        waiting = 0;
        if (tokens[side] >= TARGET) games++, tokens[0] = tokens[1] = 0;
    }
    clock_gettime(CLOCK_MONOTONIC, &b);
    double seconds = b.tv_sec - a.tv_sec + 1e-9 * (b.tv_nsec - a.tv_nsec);
    printf("hands per game %.3f\n", (double)hands / games);
    printf("%.0f\n", hands / seconds);
}
