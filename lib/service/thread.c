/* The thread that learns for a service with thread=on. */
#include <signal.h>
#include <time.h>

#include "service/service.h"

static double seconds(void) {
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

typedef struct pace {
    double published, took; /* when the last predictor was ready, and how long it had taken */
} pace;

static cb_status publish_if_due(cb_service *service, pace *last) {
    double start = seconds(), waited = start - last->published;
    if (last->took > CBI_PUBLISH_SHARE * waited) {
        return CB_OK;
    }
    double growth = waited >= CBI_PUBLISH_SECONDS ? 0 : CBI_PUBLISH_GROWTH;
    const cbi_published *before = service->published;
    cb_status status = cbi_service_publish(
        service, 1 + (uint64_t)(growth * (double)cb_policy_rounds(service->policy)));
    if (status != CB_OK || service->published != before) {
        last->published = seconds();
        last->took = last->published - start;
    }
    return status;
}

static void *run(void *argument) {
    cb_service *service = argument;
    pace last = {0};
    for (double sleep = CBI_SHORTEST_SLEEP; !atomic_load(&service->stops);) {
        cbi_service_lock_learning(service);
        uint64_t before = service->progress.learned;
        cb_status status = cbi_service_learn(service, CBI_ROUNDS_A_TURN);
        status = status == CB_OK ? publish_if_due(service, &last) : status;
        status = cbi_service_record(service, status);
        uint64_t done = service->progress.learned - before;
        pthread_mutex_unlock(&service->learning);

        bool works = cbi_service_note(service, status) == CB_OK && done > 0;
        sleep = works ? CBI_SHORTEST_SLEEP : fmin(2 * sleep, CBI_LONGEST_SLEEP);
        if (!works || done < CBI_ROUNDS_A_TURN) {
            (void)nanosleep(&(struct timespec){.tv_nsec = (long)(sleep * 1e9)}, NULL);
        }
    }
    return NULL;
}

/* The thread inherits a full mask, so that the host's signals reach the host's threads. */
cb_status cbi_service_start_thread(cb_service *service) {
    sigset_t all, hosts;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &hosts);
    service->has_thread = pthread_create(&service->thread, NULL, run, service) == 0;
    pthread_sigmask(SIG_SETMASK, &hosts, NULL);
    return service->has_thread
               ? CB_OK
               : CBI_FAIL(CB_ERROR_MEMORY, "the system has no room for the service's thread");
}

void cbi_service_stop_thread(cb_service *service) {
    if (service->has_thread) {
        atomic_store(&service->stops, true);
        pthread_join(service->thread, NULL);
    }
}
