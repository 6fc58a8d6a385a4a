#include "common/units.h"

#include <stdio.h>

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

static struct label scaled_label(double value, const char *const units[4])
{
	struct label label;
	size_t unit = 0;
	int decimals;

	for (; unit < 3 && (value >= 999.5 || value <= -999.5); unit++)
		value /= 1000;
	decimals = unit == 0 || value * value >= 99.95 * 99.95 ? 0
		   : value * value >= 9.995 * 9.995	       ? 1
							       : 2;
	snprintf(label.text, sizeof(label.text), "%.*f %s", decimals, value, units[unit]);
	return label;
}

struct label duration_label(int64_t ns)
{
	return scaled_label((double)ns, (const char *const[]){ "ns", "us", "ms", "s" });
}

struct label size_label(uint64_t bytes)
{
	return scaled_label((double)bytes, (const char *const[]){ "B", "kB", "MB", "GB" });
}

struct label color_label(uint32_t rgb)
{
	struct label label;

	snprintf(label.text, sizeof(label.text), "#%06x", (unsigned int)rgb);
	return label;
}
