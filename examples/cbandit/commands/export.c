/* cbandit export: a journal's rounds as CSV or JSON lines. */
#include <stdlib.h>
#include <sys/stat.h>

#include "commands/commands.h"
#include "export/export.h"

int export_command(int argc, char **argv) {
    const char *folder = NULL;
    const char *output = NULL;
    bool json = false, salvages = false;
    const flag flags[] = {
        {"output", "FILE", "Write here, not to standard output", .text = &output},
        {"json", NULL, "Write JSON lines, not CSV", .on = &json},
        {"salvage", NULL, "Leave out the rounds that are damaged", .on = &salvages},
        {0},
    };
    parse_command_line(
        argc, argv,
        &(command_line){
            "Writes the finished rounds of a service's journal, in a form that train and evaluate "
            "read as they do the journal. The journal keeps categories and words only as hashes.",
            flags, "JOURNAL", 1, 1, &folder, NULL});
    output = output ? output : "-";
    check_outputs(&output, 1, &folder, 1);
    if (!is_journal(folder)) {
        die("%s is not a folder, as a service's journal is", folder);
    }
    /* It holds the same raw contexts as the journal, so it is as closed to other accounts. */
    umask(S_IRWXG | S_IRWXO);
    journal source = journal_read_folder(folder, salvages);
    export_write(&source, output, json);
    journal_free(&source);
    return EXIT_SUCCESS;
}
