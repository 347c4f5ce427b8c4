/* Tunes zlib's strategy and level for the program's own inputs, from measured time and size. A
 * block costs the time to compress it plus the time to send it. */
#include <time.h>
#include <zlib.h>

#include "../continuous/simulation.h"

enum { ROUNDS = 1500, JUDGED = 500, BLOCK = 8192, KINDS = 3 };
enum { STRATEGY, LEVEL };
static const double BYTES_A_SECOND = 1e7; /* of the link */

static const char *const kinds[KINDS] = {"log lines", "samples", "scan"};
static const char *const names[] = {"default", "huffman", "rle"};
static const int strategies[] = {Z_DEFAULT_STRATEGY, Z_HUFFMAN_ONLY, Z_RLE};

static void make_block(int kind, unsigned char *block) {
    static const char line[] = "GET /catalogue/item?id=### HTTP/1.1 200 ### bytes in #.## ms\n";
    for (size_t i = 0; i < BLOCK; i++) {
        char letter = line[i % (sizeof line - 1)];
        double text = letter == '#' ? '0' + 10 * uniform() : letter;
        double run = i > 0 && uniform() < 0.8 ? block[i - 1] : 4 * uniform();
        block[i] = (unsigned char)(kind == 0 ? text : kind == 1 ? 128 + 2 * normal() : run);
    }
}

static double seconds_to_deliver(unsigned char *block, int level, int strategy) {
    static unsigned char packed[2 * BLOCK];
    z_stream stream = {
        .next_in = block, .avail_in = BLOCK, .next_out = packed, .avail_out = sizeof packed};
    clock_t begun = clock();
    if (deflateInit2(&stream, level, Z_DEFLATED, MAX_WBITS, 8, strategy) != Z_OK ||
        deflate(&stream, Z_FINISH) != Z_STREAM_END || deflateEnd(&stream) != Z_OK) {
        exit(EXIT_FAILURE);
    }
    return (double)(clock() - begun) / CLOCKS_PER_SEC + (double)stream.total_out / BYTES_A_SECOND;
}

int main(void) {
    cb_space *space;
    cb_policy *policy;
    cb_decision *decision;
    cb_record *input;
    must(cb_space_create_knobs(CB_RECORD, &space));
    must(cb_space_add_choice(space, "strategy", names, 3));
    must(cb_space_add_integer(space, "level", 1, 9));
    must(cb_space_set_condition(space, "level", "strategy", "default"));
    must(cb_policy_create("auto", space, NULL, &policy));
    must(cb_decision_create(space, &decision));
    must(cb_record_create(&input));

    double tuned = 0, usual = 0;
    for (int round = 0; round < ROUNDS; round++) {
        unsigned char block[BLOCK];
        int kind = (int)(KINDS * uniform());
        make_block(kind, block);
        must(cb_record_clear(input));
        must(cb_record_add_category(input, "kind", kinds[kind]));

        must(cb_policy_choose_record(policy, input, decision));
        const double *setting = cb_decision_action(decision);
        int level = isnan(setting[LEVEL]) ? 1 : (int)setting[LEVEL];
        double seconds = seconds_to_deliver(block, level, strategies[(int)setting[STRATEGY]]);
        must(cb_policy_learn(policy, decision, -seconds));

        if (round >= ROUNDS - JUDGED) {
            tuned += seconds;
            usual += seconds_to_deliver(block, Z_DEFAULT_COMPRESSION, Z_DEFAULT_STRATEGY);
        }
    }
    printf("the last %d blocks took %.0f%% of the time that zlib's defaults take\n", JUDGED,
           100 * tuned / usual);

    cb_record_destroy(input);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    cb_space_destroy(space);
    return tuned < usual ? EXIT_SUCCESS : EXIT_FAILURE;
}
