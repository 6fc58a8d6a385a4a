/*
 * Stands in for ntdll.dll, so that a program built with tracemark.h's Windows half runs on Linux.
 * It writes a.etl as ETW would. The types are declared anew, from Microsoft's documentation.
 * A session listens from the start, unless FAKE_ETW_IDLE is set.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/parser/etl/etlgen.h"

#define HANDLE UINT64_C(0x1234567890)

struct guid {
	uint32_t data1;
	uint16_t data2, data3;
	uint8_t data4[8];
};

struct event_descriptor {
	uint16_t id;
	uint8_t version, channel, level, opcode;
	uint16_t task;
	uint64_t keyword;
};

struct data_descriptor {
	uint64_t pointer;
	uint32_t size;
	uint8_t type, reserved[3];
};

typedef void enable_callback(const void *source, uint32_t is_enabled, uint8_t level, uint64_t any,
			     uint64_t all, void *filter, void *context);
typedef void (*procedure)(void);

void *GetModuleHandleA(const char *name);
unsigned long GetCurrentThreadId(void);
procedure GetProcAddress(void *module, const char *name);
/* For the program: 0 stops the session, 1 starts it and 2 asks for a rundown. */
void fake_etw_control(uint32_t code);

static struct etlgen *gen;
static enable_callback *callback;
static void *callback_context;
static char provider[40];
static bool has_traits;

void fake_etw_control(uint32_t code)
{
	callback(NULL, code, 255, UINT64_MAX, 0, NULL, callback_context);
}

static uint32_t register_provider(const struct guid *id, enable_callback *on_enable, void *context,
				  uint64_t *handle)
{
	const uint8_t *tail = id->data4;

	if (gen)
		abort();
	snprintf(provider, sizeof(provider), "%08x-%04x-%04x-%02x%02x-%02x%02x%02x%02x%02x%02x",
		 id->data1, id->data2, id->data3, tail[0], tail[1], tail[2], tail[3], tail[4],
		 tail[5], tail[6], tail[7]);
	gen = etlgen_create("a.etl", (struct etlgen_shape){ 0 });
	callback = on_enable;
	callback_context = context;
	if (!getenv("FAKE_ETW_IDLE"))
		fake_etw_control(1);
	*handle = HANDLE;
	return 0;
}

static uint32_t set_information(uint64_t handle, int what, const uint8_t *data, uint32_t size)
{
	has_traits = handle == HANDLE && what == 2 && data[0] == size;
	return 0;
}

static uint32_t write_event(uint64_t handle, const struct event_descriptor *event,
			    const void *activity, const void *related, uint32_t count,
			    const struct data_descriptor *data)
{
	static uint64_t ticks;
	static char payload[4096];
	/* FAKE_ETW_GUID hides who wrote it, so that a reader has only the descriptions to go by. */
	const char *guid = getenv("FAKE_ETW_GUID");
	struct etlgen_record record = { .header = HEADER_EVENT,
					.guid = guid ? guid : provider,
					.id = event->id,
					.opcode = event->opcode,
					.payload.data = payload };

	if (handle != HANDLE || !has_traits || event->channel != 11 || activity || related)
		abort();
	for (uint32_t i = 0; i < count; i++) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): ETW passes addresses as numbers */
		const struct etlgen_bytes bytes = { (const void *)(uintptr_t)data[i].pointer,
						    data[i].size };

		if (data[i].type) {
			*(data[i].type == 1 ? &record.schema : &record.traits) = bytes;
		} else {
			memcpy(payload + record.payload.size, bytes.data, bytes.size);
			record.payload.size += bytes.size;
		}
	}
	etlgen_at(gen, ticks += 10000, 0, 100, 101);
	etlgen_write(gen, record);
	return 0;
}

/* Only now is the file whole, so a program that fails to unregister fails its test. */
static uint32_t unregister_provider(uint64_t handle)
{
	if (handle == HANDLE)
		etlgen_finish(gen);
	return 0;
}

static unsigned long last_error;

unsigned long GetLastError(void)
{
	return last_error;
}

void SetLastError(unsigned long code)
{
	last_error = code;
}

unsigned long GetCurrentThreadId(void)
{
	return 1;
}

void *GetModuleHandleA(const char *name)
{
	return strcmp(name, "ntdll.dll") == 0 ? provider : NULL;
}

procedure GetProcAddress(void *module, const char *name)
{
	static const struct {
		const char *name;
		procedure address;
	} exports[] = {
		{ "EtwEventRegister", (procedure)register_provider },
		{ "EtwEventSetInformation", (procedure)set_information },
		{ "EtwEventWriteTransfer", (procedure)write_event },
		{ "EtwEventUnregister", (procedure)unregister_provider },
	};

	for (size_t i = 0; module && i < sizeof(exports) / sizeof(exports[0]); i++)
		if (strcmp(name, exports[i].name) == 0)
			return exports[i].address;
	return NULL;
}
