/* The tool's commands, one a file. Each returns the exit status. */
#ifndef CBANDIT_TOOL_COMMANDS_H
#define CBANDIT_TOOL_COMMANDS_H

int play_command(int argc, char **argv);
int compare_command(int argc, char **argv);
int train_command(int argc, char **argv);
int evaluate_command(int argc, char **argv);
int choose_command(int argc, char **argv);
int export_command(int argc, char **argv);
int inspect_command(int argc, char **argv);

#endif
