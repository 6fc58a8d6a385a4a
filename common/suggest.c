#include "common/suggest.h"

#include <ctype.h>
#include <stdio.h>

#include "common/memory.h"

#define LONGEST_NAME 96
#define MOST_SLIPS 3
#define LETTERS_FOR_A_SLIP 3

static bool alike(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* A slip adds, drops or changes a letter, or swaps two. Only the last three rows are kept. */
static size_t count_slips(struct text a, struct text b)
{
	size_t rows[3][LONGEST_NAME + 1] = { 0 };

	for (size_t j = 0; j <= b.length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a.length; i++) {
		const size_t *last = rows[(i + 2) % 3], *before = rows[(i + 1) % 3];
		size_t *row = rows[i % 3];

		row[0] = i;
		for (size_t j = 1; j <= b.length; j++) {
			const size_t changed = last[j - 1] + !alike(a.data[i - 1], b.data[j - 1]);

			row[j] = MIN(changed, MIN(last[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && alike(a.data[i - 1], b.data[j - 2]) &&
			    alike(a.data[i - 2], b.data[j - 1]))
				row[j] = MIN(row[j], before[j - 2] + 1);
		}
	}
	return rows[a.length % 3][b.length];
}

static size_t count_letters(struct text text)
{
	size_t count = 0;

	for (size_t i = 0; i < text.length; i++)
		count += text.data[i] != '-';
	return count;
}

void suggestion_consider(struct suggestion *suggestion, struct text name)
{
	const struct text typed = suggestion->typed;
	const size_t letters = count_letters(typed);
	size_t slips, cost;

	if (letters < 2 || typed.length > LONGEST_NAME || name.length > LONGEST_NAME)
		return;
	slips = count_slips(typed, name);
	cost = 2 * slips;
	/* An abbreviation ranks between one slip and two. */
	if (text_starts_with(name, typed))
		cost = MIN(cost, 3);
	else if (slips > MIN(MAX(letters / LETTERS_FOR_A_SLIP, 1), MOST_SLIPS))
		return;
	if (*suggestion->hint && cost >= suggestion->cost)
		return;
	suggestion->cost = cost;
	snprintf(suggestion->hint, sizeof(suggestion->hint), " (did you mean '%.*s'?)",
		 TEXT_ARGS(name));
}
