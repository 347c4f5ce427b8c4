#include "support/shop.h"

#include <stdio.h>

event_id id_of(size_t number) {
    event_id id;
    (void)snprintf(id.text, sizeof id.text, "%zu", number);
    return id;
}

cb_status try_service(const cb_policy *policy, const char *folder, const char *options,
                      cb_service **out) {
    cb_options *parsed = make_options("max_waiting=1000000");
    assert_ok(cb_options_parse(parsed, options));
    cb_status status = cb_service_open(policy, folder, parsed, out);
    cb_options_destroy(parsed);
    return status;
}

cb_service *make_service(const cb_policy *policy, const char *folder, const char *options) {
    cb_service *service = NULL;
    assert_ok(try_service(policy, folder, options, &service));
    return service;
}

void serve(cb_service *service, player *self, size_t number, double now) {
    player_draw_context(self);
    assert_ok(cb_service_choose(service, id_of(number).text, now, self->context, self->context_dim,
                                self->decision));
}

double counter(cb_service *service, const char *name) {
    double value = NAN;
    assert_ok(cb_service_counter(service, name, &value));
    return value;
}

uint64_t rounds_learned(cb_service *service) {
    cb_policy *policy = NULL;
    assert_ok(cb_service_policy(service, &policy));
    uint64_t rounds = cb_policy_rounds(policy);
    cb_policy_destroy(policy);
    return rounds;
}
