#include "common/units.h"

#include <stdio.h>

#include "common/digits.h"
#include "common/memory.h"
#include "common/text.h"

bool parse_duration(const char *string, int64_t *ns)
{
	static const struct {
		const char *suffix;
		int64_t decimal_unit, factor;
	} units[] = {
		{ "ns", 1, 1 },		 { "us", NS_PER_US, 1 },  { "\u00b5s", NS_PER_US, 1 },
		{ "ms", NS_PER_MS, 1 },	 { "s", NS_PER_S, 1 },	  { "m", NS_PER_S, 60 },
		{ "min", NS_PER_S, 60 }, { "h", NS_PER_S, 3600 },
	};

	*ns = 0;
	if (strcmp(string, "0") == 0)
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(units) && is_digit(*string); i++) {
		struct text rest = text_of(string);

		if (text_take_scaled(&rest, units[i].decimal_unit, ns) &&
		    text_equals(text_trim(rest), text_of(units[i].suffix)))
			return !__builtin_mul_overflow(*ns, units[i].factor, ns);
	}
	return false;
}

/* With integers alone, since a long table spends most of its time here. Halves round up. */
static struct label scaled_label(bool negative, uint64_t value, const char *const units[4])
{
	struct label label = { "-" };
	char *at = label.text + negative;
	uint64_t step = 1, digits;
	uint32_t power = 0, unit, decimals;

	/* `digits` counts steps of 10 to the `power`. The greatest unit takes what is left. */
	for (; power < 9 && value >= 1000 * step - step / 2; power++)
		step *= 10;
	digits = value / step + (value % step >= (step + 1) / 2);
	unit = (power + 2) / 3;
	decimals = 3 * unit - power;

	at = print_u64(at, digits);
	if (decimals) {
		for (uint32_t i = 0; i < decimals; i++, at--)
			at[0] = at[-1];
		*at = '.';
		at += decimals + 1;
	}
	*at++ = ' ';
	*print_text(at, text_of(units[unit])) = '\0';
	return label;
}

struct label duration_label(int64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };

	return scaled_label(ns < 0, ns < 0 ? 0 - (uint64_t)ns : (uint64_t)ns, units);
}

struct label size_label(uint64_t bytes)
{
	static const char *const units[] = { "B", "kB", "MB", "GB" };

	return scaled_label(false, bytes, units);
}

struct label color_label(uint32_t rgb)
{
	struct label label;

	snprintf(label.text, sizeof(label.text), "#%06x", (unsigned int)rgb);
	return label;
}
