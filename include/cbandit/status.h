/* What every call shares: status codes, the last error, the version and the limits.
 *
 * A call that can fail returns cb_status. On failure it leaves every handle as it was and sets a
 * handle it would have returned to NULL. Matrices are row-major doubles, copied and never
 * retained. Every *_destroy accepts NULL, and handles may be destroyed in any order. */
#ifndef CBANDIT_STATUS_H
#define CBANDIT_STATUS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define CB_BEGIN_DECLS extern "C" {
#define CB_END_DECLS }
#else
#define CB_BEGIN_DECLS
#define CB_END_DECLS
#endif

#if defined(__GNUC__)
#define CB_API __attribute__((visibility("default")))
#else
#define CB_API
#endif

/* Of these headers. cb_version gives that of the library in use, which may be later. */
#define CB_VERSION_MAJOR 1
#define CB_VERSION_MINOR 2
#define CB_VERSION_PATCH 0

/* Limits. Past one, a call fails at once with CB_ERROR_LIMIT. Later releases may raise them. */
#define CB_MAX_DIM 100000           /* values in a context, or in an action */
#define CB_MAX_ARMS 1000000         /* arms of a space, or candidates of a call */
#define CB_MAX_MODEL_SIZE 20000     /* points of kucb, atoms or features of one model */
#define CB_MAX_VALUES 268435456     /* values in one matrix */
#define CB_MAX_MAGNITUDE 1e60       /* absolute value of a context, action or reward */
#define CB_MAX_WEIGHT 1e6           /* of a round, and of its inverse */
#define CB_MAX_NOTE_LENGTH 16777216 /* bytes in a policy's note */

CB_BEGIN_DECLS

/* Later releases may add codes, and never renumber these. */
typedef enum cb_status {
    CB_OK = 0,
    CB_ERROR_ARGUMENT = 1,     /* a null pointer, a wrong size, a number that is not finite */
    CB_ERROR_OPTION = 2,       /* an unknown, unused or out-of-range option */
    CB_ERROR_MEMORY = 3,       /* an allocation failed */
    CB_ERROR_UNSUPPORTED = 4,  /* this algorithm or space cannot do that */
    CB_ERROR_LIMIT = 5,        /* past a stated limit */
    CB_ERROR_NUMERIC = 6,      /* the result would not be finite */
    CB_ERROR_IO = 7,           /* a file could not be read or written */
    CB_ERROR_FORMAT = 8,       /* saved bytes are damaged, truncated or of another kind */
    CB_ERROR_VERSION = 9,      /* saved bytes come from a newer release */
    CB_ERROR_REPEATED_ID = 10, /* a service has had this choice, or this reward, already */
    CB_ERROR_UNKNOWN_ID = 11,  /* a service has no round with this id */
    CB_ERROR_EXPIRED_ID = 12   /* the round has timed out, and has its default reward */
} cb_status;

/* This thread's last failure: what, which value, what is allowed. Empty before the first, and
 * valid until the thread's next. */
CB_API const char *cb_last_error(void);

/* A few words for a code, never NULL. */
CB_API const char *cb_status_text(cb_status status);

/* The library's version as "major.minor.patch". */
CB_API const char *cb_version(void);

CB_END_DECLS

#endif
