/* An instant for each process that died of a signal. */
#include "exporters/chrome/json.h"

void json_death(struct sink *sink, const struct death *death)
{
	struct json *json = json_of(sink);
	const struct json_thread *thread = json_thread(json, death->thread);

	if (thread) {
		json_open_event(json, 'i', thread->track.ids, json_time(json, death->time));
		buffer_printf(json->out, ",\"s\":\"%c\",\"name\":\"died of %s\"}",
			      death->knows_thread ? 't' : 'p', signal_name(death->signal).text);
	}
}
