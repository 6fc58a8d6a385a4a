/* SteamVR's zones: fixed phrases that open and close on one thread. */
#include "parser/decode/markers.h"

#define MAX_PAIRS 12

static const struct {
	const char *prefix;
	struct {
		const char *open, *close;
	} pairs[MAX_PAIRS];
} components[] = {
	{ "[Compositor] ",
	  {
		  { "Before wait query", "After wait query" },
		  { "Before flush", "After flush" },
		  { "Before flush: Graphics", "After flush: Graphics" },
		  { "Before flush: Compute", "After flush: Compute" },
		  { "Begin Present(wait)", "End Present" },
		  { "Begin Present(nowait)", "End Present" },
		  { "Sleep - begin: 0", "Sleep - end" },
		  { "Sleep - begin: 6", "Sleep - end" },
		  { "Begin Running Start", "End Running Start" },
		  { "Mirror Begin Present", "Mirror End Present" },
	  } },
	{ "[Compositor Client] ",
	  {
		  { "Submit Left", "Submit End" },
		  { "Submit Right", "Submit End" },
		  { "PostPresentHandoff Begin", "PostPresentHandoff End" },
		  { "PostPresentHandoff begin", "PostPresentHandoff end" },
		  { "Flush (D3D11) - Begin", "Flush (D3D11) - End" },
		  { "Begin AcquireSync", "End AcquireSync" },
		  { "Begin ReleaseSync", "End ReleaseSync" },
	  } },
	{ "[NvEnc]",
	  {
		  { "CalculateMotion run(begin)", "CalculateMotion run(end)" },
		  { "MapResource(begin)", "MapResource(end)" },
		  { "Lock output(begin)", "Lock output(end)" },
	  } },
	{ "[NewFrameHandler] ",
	  {
		  { "Begin AcquireSync", "End AcquireSync" },
		  { "Begin ReleaseSync", "End ReleaseSync" },
	  } },
};

static bool decode_phrase(const struct marker *marker, size_t component, struct text phrase)
{
	struct zone_mark mark = marker_nameless(marker);
	struct zone_key key = { KEYS_OF_PHRASE, marker->thread->index, 0 };
	const char *previous_close = "";

	for (size_t i = 0; i < MAX_PAIRS && components[component].pairs[i].open; i++) {
		const char *close = components[component].pairs[i].close;

		/* Openers that share a closer stand together, and share a key. */
		if (strcmp(close, previous_close) != 0)
			key.id = component * MAX_PAIRS + i;
		previous_close = close;

		if (text_equals(phrase, text_of(close)))
			return zone_end(marker->timeline, &mark, key);
		if (text_equals(phrase, text_of(components[component].pairs[i].open))) {
			mark = marker_zone(marker, marker->text);
			zone_begin(marker->timeline, &mark, key, REPEAT_REPLACES, false);
			return true;
		}
	}
	return false;
}

bool decode_steamvr_marker(const struct marker *marker)
{
	struct marker trimmed = *marker;

	if (marker->text.data[0] != '[' || !marker->timeline->zones)
		return false;
	trimmed.text = text_trim(marker->text);
	for (size_t i = 0; i < ARRAY_SIZE(components); i++) {
		struct text phrase = trimmed.text;

		if (text_take(&phrase, text_of(components[i].prefix)))
			return decode_phrase(&trimmed, i, phrase);
	}
	return false;
}
