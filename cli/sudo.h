/* Asks for the privilege to record. */
#pragma once

/*
 * If we may not record the kernel's events and a user can answer on the terminal, replaces this
 * process by `sudo tracemark ARGV...`. Otherwise, or if there is no sudo, it returns.
 */
void run_again_with_sudo(int argc, char *const *argv);
