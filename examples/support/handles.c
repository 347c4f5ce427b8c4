#include "support/handles.h"

static G_GNUC_PRINTF(1, 0) cb_options *parse_options(const char *format, va_list arguments) {
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    cb_options *options = NULL;
    must(cb_options_create(&options));
    must(cb_options_parse(options, text));
    return options;
}

cb_options *options_from(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    cb_options *options = parse_options(format, arguments);
    va_end(arguments);
    return options;
}

cb_env *env_from(const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    cb_options *options = parse_options(format, arguments);
    va_end(arguments);
    cb_env *env = NULL;
    must(cb_env_create(name, options, &env));
    cb_options_destroy(options);
    return env;
}

cb_policy *policy_from(const char *algorithm, const cb_space *space, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    cb_options *options = parse_options(format, arguments);
    va_end(arguments);
    cb_policy *policy = NULL;
    must(cb_policy_create(algorithm, space, options, &policy));
    cb_options_destroy(options);
    return policy;
}
