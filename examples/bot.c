/* A bot in C that plays its highest legal card, and makes the first legal call.
 *
 *     cc -O2 examples/bot.c -o bot
 *     omi-sim duel exec:./bot random
 */
#include <stdio.h>
#include <string.h>

static const char RANKS[] = "23456789TJQKA";
static const char LEGAL[] = "\"legal\": \"";

/* Returns the start of the move to make, among moves that end at a quotation mark. */
static const char *choose(const char *legal) {
    if (*legal >= 'a') /* Calls are words in lower case. */
        return legal;
    const char *best = legal;
    for (const char *card = legal; card[2] == ' '; card += 3)
        if (strchr(RANKS, card[3]) > strchr(RANKS, *best))
            best = card + 3;
    return best;
}

int main(void) {
    static char line[1 << 16], input[1 << 16];
    setvbuf(stdin, input, _IOFBF, sizeof input); /* Many requests come at once. */
    while (fgets(line, sizeof line, stdin)) {
        const char *move = choose(strstr(line, LEGAL) + strlen(LEGAL));
        fwrite(move, 1, strcspn(move, " \""), stdout);
        putchar('\n');
        fflush(stdout); /* Without this, omi-sim would never get the answer. */
    }
    return 0;
}
