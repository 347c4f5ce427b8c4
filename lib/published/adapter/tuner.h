/* What adapt=on learns about a stream: the frame, the kernels, lambda and beta of a set.
 *
 * The tuner keeps recent rounds in the host's units. Now and then it has the engine survey them,
 * sets what the user has not, and rebuilds the set's models from those rounds. */
#ifndef CBI_PUBLISHED_ADAPTER_TUNER_H
#define CBI_PUBLISHED_ADAPTER_TUNER_H

#include "published/model/set_trainer.h"
#include "published/search/exploration.h"
#include "stream/tracker.h"

typedef struct cbi_tuner cbi_tuner;

/* Gives a new set its first settings, or reads the tuner of a loaded one from `saved`. What it is
 * given must outlive it. Destroy *out even after a failure. */
cb_status cbi_tuner_create(cbi_set_trainer *trainer, cbi_exploration *exploration,
                           const cb_options *options, cbi_archive *saved, cbi_tuner **out);
void cbi_tuner_save(const cbi_tuner *tuner, cbi_archive *archive);
void cbi_tuner_destroy(cbi_tuner *tuner);

/* Room for one more arm; and after the set has gained it. */
cb_status cbi_tuner_reserve_arm(cbi_tuner *tuner);
void cbi_tuner_add_arm(cbi_tuner *tuner);

/* Room to observe a round, and for any refit that it brings. */
cb_status cbi_tuner_reserve(cbi_tuner *tuner, const cbi_observation *observation);

/* After the set has learned the round and ended it. */
void cbi_tuner_observe(cbi_tuner *tuner, const cbi_observation *observation);

bool cbi_tuner_is_due(const cbi_tuner *tuner);
cb_status cbi_tuner_refit(cbi_tuner *tuner);

cbi_tracker *cbi_tuner_tracker(cbi_tuner *tuner);

size_t cbi_tuner_memory(const cbi_tuner *tuner);

#endif
