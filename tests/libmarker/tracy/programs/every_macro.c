/* Every macro of TracyC.h, as C or C++. It marks the same things as every_macro.cpp. */
#define TRACY_FIBERS 1

#include <stdio.h>

#include <tracy/TracyC.h>

#define BLOCK(address) ((void *)(address)) /* NOLINT(performance-no-int-to-ptr) */

static void plain(void)
{
	TracyCZone(whole, 1);
	TracyCZoneText(whole, "first, and no more", 5);
	TracyCZoneTextF(whole, "line %d", 2);
	TracyCZoneValue(whole, 7);
	TracyCZoneN(named, "named", 1);
	TracyCZoneColor(named, 0xdc143c);
	TracyCZoneName(named, "renamed", 7);
	TracyCZoneEnd(named);
	TracyCZoneNC(colored, "colored", 0x00ff00, 1) TracyCZoneNameF(colored, "colored %d", 1);
	TracyCZoneEnd(colored);
	TracyCMessageL("active");
	TracyCZoneEnd(whole);
}

static void tinted(void)
{
	TracyCZoneC(zone, 0x0000ff, 1);
	TracyCZoneEnd(zone);
}

static void variables(void)
{
	TracyCZone(outer, 1);
	TracyCZoneN(inner, "inner", 1);
	TracyCZoneN(off, "off", 0);
	TracyCZoneText(outer, "outer", 5);
	TracyCZoneTextF(outer, "%s", "again");
	TracyCZoneValue(outer, 8);
	TracyCZoneColor(outer, 0x010203);
	TracyCZoneNameF(outer, "outer %d", 2);
	TracyCZoneText(off, "lost", 4);
	TracyCZoneEnd(off);
	TracyCZoneEnd(inner);
	TracyCZoneEnd(outer);
}

/* As the bindings of other languages do it. */
static void transient(void)
{
#ifdef TRACY_ENABLE
	static const struct ___tracy_source_location_data red = { "red", "", __FILE__, __LINE__,
								  0xff0000 };
	TracyCZoneCtx whole;

	for (int i = 0; i < 2; i++) {
		char name[16];
		const size_t length = (size_t)snprintf(name, sizeof(name), "level %d", i);

		TracyCZoneEnd(___tracy_emit_zone_begin_alloc(
			___tracy_alloc_srcloc_name(1, name, length, "f", 1, name, length, 0), 1));
	}
	whole = ___tracy_emit_zone_begin_alloc(
		___tracy_alloc_srcloc(2, "a.lua", 5, "transient", 9, 0), 1);
	TracyCZoneEnd(___tracy_emit_zone_begin(&red, 1));
	TracyCZoneEnd(whole);
#endif
}

static __attribute__((noinline)) void stacks(void)
{
	TracyCZoneS(a, 8, 1);
	TracyCZoneEnd(a);
	TracyCZoneNS(b, "stack 1", 8, 1);
	TracyCZoneEnd(b);
	TracyCZoneCS(c, 0x000001, 8, 1);
	TracyCZoneEnd(c);
	TracyCZoneNCS(d, "stack 2", 0x000002, 8, 1);
	TracyCZoneEnd(d);
	TracyCMessageS("one, and no more", 3, 8);
	TracyCMessageLS("two", 8);
	TracyCMessageCS("three", 5, 0x000003, 8);
	TracyCMessageLCS("four", 0x000004, 8);
	TracyCAllocS(BLOCK(0x30), 3, 8);
	TracyCFreeS(BLOCK(0x30), 8);
	TracyCAllocNS(BLOCK(0x40), 4, 8, "arena");
	TracyCFreeNS(BLOCK(0x40), 8, "arena");
	TracyCMemoryDiscardS("arena", 8);
}

static void values(void)
{
	TracyCMessage("100%s, and no more", 5);
	TracyCMessageC("five", 4, 0x000005);
	TracyCMessageLC("six", 0x000006);
	TracyCMessageL("seven");
	TracyCPlotConfig("integer", TracyPlotFormatMemory, 1, 1, 0);
	TracyCPlotI("integer", INT64_C(9007199254740993));
	TracyCPlotF("float", 0.5f);
	TracyCPlot("double", 0.25);
	TracyCAppInfo("build 1", 7);
	TracyCAppInfo("level 2", 7);
	TracyCAlloc(BLOCK(0x10), 1);
	TracyCFree(BLOCK(0x10));
	TracyCAllocN(BLOCK(0x20), 2, "pool");
	TracyCFreeN(BLOCK(0x20), "pool");
	TracyCAllocN(BLOCK(0x20), 2, "pool");
	TracyCMemoryDiscard("pool");
}

static void locks(void)
{
	TracyCLockCtx lock = NULL;
	TracyCSharedLockCtx table = NULL;

	TracyCLockAnnounce(lock);
	TracyCLockCustomName(lock, "mutex", 5);
	TracyCLockBeforeLock(lock);
	TracyCLockAfterLock(lock);
	TracyCLockMark(lock);
	TracyCLockAfterUnlock(lock);
	TracyCLockAfterTryLock(lock, 0);
	TracyCLockAfterTryLock(lock, 1);
	TracyCLockAfterUnlock(lock);

	TracyCSharedLockAnnounce(table);
	TracyCSharedLockCustomName(table, "table", 5);
	TracyCSharedLockAfterTryLock(table, 0);
	TracyCSharedLockBeforeLock(table);
	TracyCSharedLockAfterLock(table);
	TracyCSharedLockMark(table);
	TracyCSharedLockAfterUnlock(table);
	TracyCSharedLockAfterTrySharedLock(table, 0);
	TracyCSharedLockBeforeSharedLock(table);
	TracyCSharedLockAfterSharedLock(table);
	TracyCSharedLockAfterSharedUnlock(table);
	TracyCSharedLockTerminate(table);
	TracyCLockTerminate(lock);
	(void)lock, (void)table;
}

static void frames(void)
{
	static const uint32_t pixels[4 * 4] = { 0 };

	for (int i = 0; i < 2; i++) {
		TracyCFrameImage(pixels, 4, 4, 0, 0);
		TracyCFrameMark;
		TracyCFrameMarkNamed("tick");
	}
	TracyCFrameMarkStart("audio");
	TracyCFrameMarkEnd("audio");
	(void)pixels;
}

static void fibers(void)
{
	TracyCFiberEnter("job");
	TracyCZoneN(zone, "in a fiber", 1);
	TracyCFiberLeave;
	TracyCFiberEnter("job");
	TracyCZoneEnd(zone);
	TracyCFiberLeave;
}

int main(void)
{
	TracyCSetThreadName("a thread with a long name");
	(void)TracyCBeginSamplingProfiling();
	plain();
	tinted();
	variables();
	transient();
	stacks();
	values();
	locks();
	frames();
	fibers();
	TracyCEndSamplingProfiling();
	return TracyCIsStarted && TracyCIsConnected ? 0 : 7;
}
