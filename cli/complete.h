/* `tracemark --complete WORD...`, which the scripts in completion/ ask. */
#pragma once

/*
 * Takes the words after "tracemark", of which the last is being typed. Prints a line that says
 * what may stand there:
 *
 *	files, folders, pids   the shell knows them
 *	command N              another program's command line, from the Nth word
 *	words                  one of the lines that follow, each WORD or WORD<tab>DESCRIPTION
 */
void print_completions(int count, char *const *words);
