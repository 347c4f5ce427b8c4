/* cbandit export, and train and evaluate on what it writes. */
#include <string.h>
#include <sys/stat.h>

#include "harness.h"

enum { ROUNDS = 120 };

typedef enum job {
    DENSE_ARMS,
    RECORD_ARMS,
    POINTS,
    COORDINATES,
    SLATES,
    BOX,
    SAFE_BOX,
    PRICE,
    JOBS
} job;

static cb_space *space_of(job kind) {
    cb_space *space = NULL;
    const double lower[] = {0, -INFINITY};
    const double upper[] = {10, 1};
    if (kind == DENSE_ARMS || kind == RECORD_ARMS) {
        return make_arms(kind == DENSE_ARMS ? 2 : CB_RECORD, 4);
    }
    if (kind == POINTS) {
        return make_unit_grid(2, 5);
    }
    if (kind == COORDINATES || kind == SLATES) {
        assert_ok(cb_space_create_points(kind == SLATES ? CB_RECORD : 2,
                                         kind == SLATES ? CB_RECORD : 1, NULL, 0, &space));
    } else if (kind == PRICE) {
        assert_ok(cb_space_create_price(2, 0, 10, &space));
    } else {
        assert_ok(cb_space_create_box(2, kind == BOX ? 1 : 2, lower, upper, &space));
    }
    if (kind == SAFE_BOX) {
        assert_ok(cb_space_set_start(space, (double[]){2, 0.5}, 2));
    }
    return space;
}

static void fill_record(cb_record *record, int number) {
    static const char *const towns[] = {"Rome", "3", "=1+1"};
    assert_ok(cb_record_clear(record));
    assert_ok(cb_record_set_number(record, "age, in years", number % 7 ? number / 3.0 : NAN));
    assert_ok(cb_record_set_vector(record, "taste", (double[]){number % 3, 0.1}, 2));
    assert_ok(cb_record_add_category(record, "town", towns[number % 3]));
    assert_ok(cb_record_add_category(record, "tags", "new"));
    assert_ok(cb_record_add_category(record, "tags", number % 2 ? "new" : "Rome"));
    assert_ok(cb_record_add_text(record, "query", number % 5 ? "red shoes" : ""));
}

static void offer(job kind, int round, cb_record *const *records, cb_decision *decision) {
    for (int i = 0; i < 4; i++) {
        fill_record(records[i], round + i);
    }
    if (kind == RECORD_ARMS || kind == SLATES) {
        assert_ok(cb_decision_offer_context(decision, records[3]));
    }
    if (kind == DENSE_ARMS || kind == POINTS) {
        assert_ok(round % 2 ? cb_decision_offer_all(decision)
                            : cb_decision_offer_arms(decision, (size_t[]){2, 0}, 2));
    } else if (kind == COORDINATES) {
        assert_ok(cb_decision_offer_actions(decision, (double[]){0.1, round / 100.0, 0.7}, 3, 1));
    } else if (kind == SLATES) {
        assert_ok(cb_decision_offer_records(decision, (const cb_record *const *)records, 3));
    } else if (kind == BOX) {
        assert_ok(
            cb_decision_offer_range(decision, (double[]){round % 3}, (double[]){INFINITY}, 1));
    } else if (kind == PRICE) {
        assert_ok(cb_decision_offer_payoff(decision, -(round % 2), 1));
    }
    if (kind < BOX) {
        assert_ok(cb_decision_offer_baseline(decision, 2, NULL, 0));
    } else if (kind != SAFE_BOX) {
        assert_ok(cb_decision_offer_baseline(decision, 0, (double[]){4.5}, 1));
    }
}

static double reward_of(job kind, int round, const cb_decision *decision) {
    const double *action = cb_decision_action(decision);
    if (kind == PRICE) {
        return *action < round % 10 ? *action - round % 2 : 0;
    }
    return kind >= BOX ? -fabs(*action - 3 - round % 2)
                       : cb_decision_arm(decision) == (size_t)round % 3;
}

static void serve(job kind, const char *folder) {
    cb_policy *policy = make_policy("auto", space_of(kind), "seed=1");
    if (kind == RECORD_ARMS) {
        assert_ok(cb_policy_retire_arm(policy, 3));
        assert_ok(cb_policy_set_note(policy,
                                     "{\"cbandit_tool\":2,\"action\":\"a\",\"labels\":[\"z\",\"7\","
                                     "\"=b\",\"[1]\"],\"columns\":[{\"name\":\"town\",\"kind\":"
                                     "\"category\",\"values\":[\"Rome\",\"3\",\"=1+1\"]}]}"));
    }
    cb_service *service = NULL;
    cb_options *options = make_options(kind == SLATES || kind == SAFE_BOX ? "" : "holdout=0.3");
    assert_ok(cb_service_open(policy, folder, options, &service));
    cb_options_destroy(options);
    cb_decision *decisions[] = {make_decision(policy), make_decision(policy)};
    cb_record *records[4];
    for (size_t i = 0; i < COUNT(records); i++) {
        assert_ok(cb_record_create(&records[i]));
    }
    size_t dim = cb_space_context_dim(cb_policy_space(policy));
    for (int round = 0; round < ROUNDS; round++) {
        g_autofree char *top = g_strdup_printf("=%d", round);
        g_autofree char *below = g_strdup_printf("%d,b", round);
        const char *ids[] = {top, below};
        const double *context = dim == CB_RECORD ? NULL : (double[]){round % 3, round / 7.0};
        offer(kind, round, records, decisions[0]);
        assert_ok(kind == SLATES
                      ? cb_service_choose_top(service, ids, round + 0.5, context, dim, decisions, 2)
                      : cb_service_choose(service, top, round + 0.5, context, dim, decisions[0]));
        for (size_t i = 0; i < (kind == SLATES ? 2 : 1); i++) {
            assert_ok(cb_service_reward(service, ids[i], reward_of(kind, round, decisions[i])));
        }
    }
    cb_service_destroy(service);
    for (size_t i = 0; i < COUNT(records); i++) {
        cb_record_destroy(records[i]);
    }
    cb_decision_destroy(decisions[0]);
    cb_decision_destroy(decisions[1]);
    cb_policy_destroy(policy);
}

static GBytes *model_from(const char *log) {
    g_autofree char *line = g_strdup_printf("train %s --seed 1 --save model.cb", log);
    tool_output(line);
    char *bytes = NULL;
    gsize size = 0;
    assert_true(g_file_get_contents("model.cb", &bytes, &size, NULL));
    return g_bytes_new_take(bytes, size);
}

/* All that follows the name of the log. */
static const char *judgement_of(const char *log) {
    g_autofree char *line = g_strdup_printf("evaluate logger %s", log);
    return strchr(tool_output(line), '\n');
}

static void in_every_space_an_export_teaches_and_judges_as_its_journal_does(void **state) {
    (void)state;
    if (!HAVE_JOURNAL) {
        skip();
    }
    for (job kind = 0; kind < JOBS; kind++) {
        g_autofree char *folder = g_strdup_printf("journal_%d", kind);
        serve(kind, folder);
        g_autoptr(GBytes) own = model_from(folder);
        for (int json = 0; json < 2; json++) {
            g_autofree char *line =
                g_strdup_printf("export %s --output rounds %s", folder, json ? "--json" : "");
            tool_output(line);
            g_autoptr(GBytes) exported = model_from("rounds");
            if (!g_bytes_equal(own, exported)) {
                fail_msg("job %d learns otherwise from: %.1500s", kind, file_text("rounds"));
            }
            assert_string_equal(judgement_of(folder), judgement_of("rounds"));
        }
    }
}

static void an_export_is_closed_to_others_and_can_be_read_by_people(void **state) {
    (void)state;
    if (!HAVE_JOURNAL) {
        skip();
    }
    serve(RECORD_ARMS, "shop");
    tool_output("export shop --output shop.csv");
    struct stat facts;
    assert_int_equal(stat("shop.csv", &facts), 0);
    assert_int_equal(facts.st_mode & 0777, 0600);
    assert_holds(file_text("shop.csv"), "\n'=1,1.5,");
    const table *rows = file_table("shop.csv");
    assert_int_equal(rows->row_count, ROUNDS);
    assert_close(cell_value(rows, 1, "context.age, in years"), 4 / 3.0, 0);
    assert_string_equal(table_cell(rows, 0, table_find(rows, "context.town")), "Rome");
    assert_string_equal(table_cell(rows, 1, table_find(rows, "context.town")), "\"3\"");
    assert_string_equal(table_cell(rows, 0, table_find(rows, "baseline")), "=b");
    assert_holds(table_cell(rows, 0, table_find(rows, "context.tags")), "#");
    assert_tool_refuses("export shop --output shop/rounds.csv", "in the input folder");
    assert_tool_refuses("export shop.csv", "not a folder");
}

static void the_later_rows_of_an_export_are_judged_by_a_model(void **state) {
    (void)state;
    if (!HAVE_JOURNAL) {
        skip();
    }
    serve(DENSE_ARMS, "split");
    tool_output("train split --save split.cb");
    write_file("later.json", strchr(tool_output("export split --json"), '\n') + 1);
    assert_close(number_at(tool_json("evaluate split.cb later.json"), "rows"), ROUNDS - 1, 0);
    assert_tool_refuses("train later.json --save x.cb", "lacks the first row");
    g_autoptr(GString) text = g_string_new(tool_output("export split"));
    g_autofree char *titled = g_strconcat("Rounds of May\n\n", text->str, NULL);
    write_file("titled.csv", titled);
    assert_holds(run_tool("train titled.csv --save x.cb").err, "as the export of a journal");
    g_string_replace(text, ",0.14285714285714285,", ",\"0,14\",", 1);
    write_file("commas.csv", text->str);
    assert_tool_refuses("train commas.csv --save x.cb", "commas.csv:3: column 4");
}

static void a_damaged_journal_is_refused_and_its_sound_rounds_can_be_exported(void **state) {
    (void)state;
    if (!HAVE_JOURNAL) {
        skip();
    }
    serve(DENSE_ARMS, "worn");
    g_autofree char *bytes = NULL;
    gsize size = 0, at = 0;
    assert_true(g_file_get_contents("worn/journal.db", &bytes, &size, NULL));
    while (memcmp(bytes + at, "=117", 4) != 0) {
        assert_true(++at + 4 < size);
    }
    bytes[at + 3] ^= 1;
    assert_true(g_file_set_contents("worn/journal.db", bytes, (gssize)size, NULL));
    assert_tool_refuses("train worn --save x.cb", "export --salvage");
    assert_holds(run_tool("export worn --salvage --output worn.csv").err, "1 damaged round");
    assert_int_equal(file_table("worn.csv")->row_count, ROUNDS - 1);
}

static void an_export_that_was_edited_badly_is_refused_with_the_cause(void **state) {
    (void)state;
    if (!HAVE_JOURNAL) {
        skip();
    }
    static const struct {
        const char *from, *to, *cause;
    } edits[] = {
        {"{\"id\"", "// May\n{\"id\"", "edited.json:1: the line is not a whole JSON object"},
        {"{\"id\"", "[{\"id\"", "no array around them"},
        {"\"arms\":", "\"arms\":\"3\",\"old\":", "its \"arms\" is not a count"},
        {"\"note\":", "\"remark\":", "its \"note\" is not text"},
        {"\"probability\":", "\"chance\":", "\"probability\" is missing"},
    };
    serve(DENSE_ARMS, "edited");
    const char *sound = tool_output("export edited --json");
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        g_autoptr(GString) text = g_string_new(sound);
        g_string_replace(text, edits[i].from, edits[i].to, 0);
        write_file("edited.json", text->str);
        assert_tool_refuses("train edited.json --save x.cb", edits[i].cause);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_every_space_an_export_teaches_and_judges_as_its_journal_does),
        cmocka_unit_test(an_export_is_closed_to_others_and_can_be_read_by_people),
        cmocka_unit_test(the_later_rows_of_an_export_are_judged_by_a_model),
        cmocka_unit_test(a_damaged_journal_is_refused_and_its_sound_rounds_can_be_exported),
        cmocka_unit_test(an_export_that_was_edited_badly_is_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
