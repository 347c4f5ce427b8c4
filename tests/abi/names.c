/* Prints the names that hosts pass as text, one fact a line. No later release may drop a line. */
#include <cbandit.h>
#include <stdio.h>
#include <string.h>

static void print_words(const char *option, const char *words) {
    while (*words != '\0') {
        size_t length = strcspn(words, ", ");
        printf("word %s %.*s\n", option, (int)length, words);
        words += length + strspn(words + length, ", ");
    }
}

static void print_users(const char *kind, const char *(*name_at)(size_t),
                        int (*takes)(const char *, const char *)) {
    for (size_t user = 0; name_at(user); user++) {
        printf("%s %s\n", kind, name_at(user));
        for (size_t i = 0; i < cb_option_count(); i++) {
            if (takes(name_at(user), cb_option_name(i))) {
                printf("%s %s takes %s\n", kind, name_at(user), cb_option_name(i));
            }
        }
    }
}

int main(void) {
    for (size_t i = 0; i < cb_option_count(); i++) {
        printf("option %s type %d\n", cb_option_name(i), (int)cb_option_type_of(i));
        if (cb_option_type_of(i) == CB_OPTION_WORD) {
            print_words(cb_option_name(i), cb_option_allowed(i));
        }
    }
    print_users("algorithm", cb_algorithm_name, cb_algorithm_takes);
    print_users("environment", cb_env_name, cb_env_takes);
    return 0;
}
