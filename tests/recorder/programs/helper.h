/* Built twice: as a second source file of the scenario program, and as a shared library. */
#pragma once

/* Calls `inside`, unless it is NULL, within a zone named "helper". */
void helper_zone(void (*inside)(void));
void helper_end(void);
