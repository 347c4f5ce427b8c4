/* A service at work on the player's problem, with event ids that are numbers. */
#ifndef TESTS_SUPPORT_SHOP_H
#define TESTS_SUPPORT_SHOP_H

#include "support/player.h"

typedef struct event_id {
    char text[24];
} event_id;

event_id id_of(size_t number);

/* With little memory for waiting rounds, unless the options say otherwise. */
cb_status try_service(const cb_policy *policy, const char *folder, const char *options,
                      cb_service **out);
cb_service *make_service(const cb_policy *policy, const char *folder, const char *options);

/* Into the player's decision, at a new context. */
void serve(cb_service *service, player *self, size_t number, double now);

double counter(cb_service *service, const char *name);
uint64_t rounds_learned(cb_service *service);

#endif
