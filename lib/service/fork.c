/* A service in a process that has forked.
 *
 * A journal has one writer, and a thread does not pass to a child. So a child may use its copy only
 * if it has no thread, and either has no journal or finds that the parent has ended, as a daemon's
 * does. The system clears one page in each child, which spares every choice a call of getpid. */
#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for madvise */
#endif

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "service/service.h"

cb_status cbi_service_watch_forks(cb_service *service) {
    void *page =
        mmap(NULL, sizeof(atomic_int), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) {
        return CBI_FAIL(CB_ERROR_MEMORY, "out of memory for a page");
    }
    service->standing = page;
    atomic_init(service->standing, CBI_OURS);
    atomic_init(&service->process,
                madvise(page, sizeof(atomic_int), MADV_WIPEONFORK) == 0 ? 0 : getpid());
    return CB_OK;
}

void cbi_service_unwatch_forks(cb_service *service) {
    if (service->standing) {
        (void)munmap(service->standing, sizeof(atomic_int));
    }
}

bool cbi_service_is_idle(cb_service *service) {
    pthread_mutex_t *const locks[] = {&service->next_in_line, &service->learning, &service->writing,
                                      &service->serving};
    for (size_t i = 0; i < sizeof locks / sizeof(pthread_mutex_t *); i++) {
        if (pthread_mutex_trylock(locks[i]) != 0) {
            return false;
        }
        pthread_mutex_unlock(locks[i]);
    }
    return true;
}

/* Each child takes its own draws, or the probabilities that they report together would be false. */
static bool adopt(cb_service *service, int milliseconds) {
    if (service->has_thread || !cbi_service_is_idle(service) ||
        (service->journal && !cbi_journal_inherit(service->journal, milliseconds))) {
        return false;
    }
    uint64_t *const seeds[] = {&service->policy->draw_seed, &service->published->policy->draw_seed,
                               &service->published->seed};
    for (size_t i = 0; i < sizeof seeds / sizeof *seeds; i++) {
        *seeds[i] = cbi_random_open(*seeds[i], CBI_STREAM_SERVICE, (uint64_t)getpid()).state;
    }
    return true;
}

static bool is_ours(cb_service *service, int milliseconds) {
    pid_t known = atomic_load_explicit(&service->process, memory_order_relaxed);
    if (known != 0 && known != getpid() &&
        atomic_compare_exchange_strong(&service->process, &known, getpid())) {
        atomic_store(service->standing, CBI_JUST_FORKED);
    }
    int standing = atomic_load_explicit(service->standing, memory_order_acquire);
    if (standing == CBI_JUST_FORKED &&
        atomic_compare_exchange_strong(service->standing, &standing, CBI_DECIDING)) {
        standing = adopt(service, milliseconds) ? CBI_OURS : CBI_ANOTHERS;
        atomic_store(service->standing, standing);
    }
    for (; standing == CBI_DECIDING; standing = atomic_load(service->standing)) {
        sched_yield();
    }
    return standing == CBI_OURS;
}

bool cbi_service_is_ours(cb_service *service) {
    return is_ours(service, 0);
}

cb_status cbi_service_claim(cb_service *service) {
    return is_ours(service, CBI_HANDOVER_MILLISECONDS)
               ? CB_OK
               : CBI_FAIL(CB_ERROR_UNSUPPORTED,
                          "this service was opened before a fork, and using it in the child is "
                          "unsupported; open one after the fork, with a folder for each process");
}
