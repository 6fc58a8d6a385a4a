#include "parser/unpack/foreign.h"

#include "common/memory.h"

/* An object or an array of objects. "[" alone also opens lines of the kernel's log. */
static bool is_json(struct text text)
{
	text = text_trim(text);
	if (text_take(&text, TEXT("[")))
		text = text_trim(text);
	return text_take(&text, TEXT("{")) && text_starts_with(text_trim(text), TEXT("\""));
}

const char *describe_foreign(struct cursor head)
{
	static const char perf[] =
		"a perf.data file, which 'perf report' reads; 'tracemark record --sample' takes samples too";
	static const char tracy[] = "a Tracy capture, which only Tracy reads";
	static const char packed[] = "a 7-Zip or RAR archive, which has to be unpacked first";
	static const struct {
		const char *magic, *description;
	} magics[] = {
		{ "PERFILE2", perf },
		{ "2ELIFREP", perf },
		{ "PERFFILE", perf },
		{ "tr\xfdP", tracy },
		{ "tlZ\4", tracy },
		{ "tZst", tracy },
		{ "7z\xbc\xaf\x27\x1c", packed },
		{ "Rar!\x1a\x07", packed },
	};
	const struct text text = { (const char *)head.at, head.left };

	for (size_t i = 0; i < ARRAY_SIZE(magics); i++)
		if (text_starts_with(text, text_of(magics[i].magic)))
			return magics[i].description;
	if (is_json(text))
		return text_find(text, TEXT("\"traceEvents\"")) || text_find(text, TEXT("\"ph\""))
			       ? "a Chrome JSON trace, which ui.perfetto.dev opens; tracemark writes those but does not read them"
			       : "JSON, and not a trace that tracemark reads";
	return NULL;
}
