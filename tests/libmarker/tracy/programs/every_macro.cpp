/* Every macro of Tracy.hpp. every_macro.c marks the same things, so both give the same tables. */
#include <mutex>
#include <shared_mutex>
#include <stdlib.h>
#include <string>

#include <tracy/Tracy.hpp>

static void plain()
{
	ZoneScoped;
	ZoneText("first, and no more", 5);
	ZoneTextF("line %d", 2);
	ZoneValue(7);
	{
		ZoneScopedN("named");
		ZoneColor(tracy::Color::Crimson);
		ZoneName("renamed", 7);
	}
	{
		ZoneScopedNC("colored", 0x00ff00) ZoneNameF("colored %d", 1);
	}
	TracyMessageL(ZoneIsActive ? "active" : "wrong");
}

static void tinted()
{
	ZoneScopedC(tracy::Color::Blue);
}

static void variables()
{
	ZoneNamed(outer, true);
	ZoneNamedN(inner, "inner", true);
	ZoneNamedNC(off, "off", 0x111111, false);
	ZoneNamedC(off_too, 0x111111, false);
	ZoneTextV(outer, "outer", 5);
	ZoneTextVF(outer, "%s", "again");
	ZoneValueV(outer, 8);
	ZoneColorV(outer, 0x010203);
	ZoneNameV(outer, "name", 4);
	ZoneNameVF(outer, "outer %d", 2);
	ZoneTextV(off, "lost", 4);
	if (ZoneIsActiveV(off))
		abort();
}

static void transient()
{
	for (int i = 0; i < 2; i++) {
		const std::string name = "level " + std::to_string(i);

		ZoneTransientN(zone, name.c_str(), true);
	}
	ZoneTransient(whole, true);
	ZoneTransientNC(last, "red", 0xff0000, true);
}

static __attribute__((noinline)) void stacks()
{
	{
		ZoneScopedS(8);
	}
	{
		ZoneScopedNS("stack 1", 8);
	}
	{
		ZoneScopedCS(0x000001, 8);
	}
	{
		ZoneScopedNCS("stack 2", 0x000002, 8);
	}
	ZoneNamedS(a, 8, false);
	ZoneNamedCS(b, 0x111111, 8, false);
	ZoneNamedNS(c, "off", 8, false);
	ZoneNamedNCS(d, "off", 0x111111, 8, false);
	ZoneTransientS(e, 8, false);
	ZoneTransientNS(f, "off", 8, false);
	TracyMessageS("one, and no more", 3, 8);
	TracyMessageLS("two", 8);
	TracyMessageCS("three", 5, 0x000003, 8);
	TracyMessageLCS("four", 0x000004, 8);
	TracyAllocS(reinterpret_cast<void *>(0x30), 3, 8);
	TracyFreeS(reinterpret_cast<void *>(0x30), 8);
	TracyAllocNS(reinterpret_cast<void *>(0x40), 4, 8, "arena");
	TracyFreeNS(reinterpret_cast<void *>(0x40), 8, "arena");
	TracyMemoryDiscardS("arena", 8);
}

static void values()
{
	TracyMessage("100%s, and no more", 5);
	TracyMessageC("five", 4, 0x000005);
	TracyMessageLC("six", 0x000006);
	TracyLogString(tracy::MessageSeverity::Error, 0, 0, "seven");
	TracyPlotConfig("integer", tracy::PlotFormatType::Memory, true, true, 0);
	TracyPlot("integer", INT64_C(9007199254740993));
	TracyPlot("float", 0.5f);
	TracyPlot("double", 0.25);
	TracyAppInfo("build 1", 7);
	TracyAppInfo("level 2", 7);
	TracyAlloc(reinterpret_cast<void *>(0x10), 1);
	TracyFree(reinterpret_cast<void *>(0x10));
	TracyAllocN(reinterpret_cast<void *>(0x20), 2, "pool");
	TracyFreeN(reinterpret_cast<void *>(0x20), "pool");
	TracyAllocN(reinterpret_cast<void *>(0x20), 2, "pool");
	TracyMemoryDiscard("pool");
}

struct World {
	TracyLockable(std::mutex, mutex);
	TracyLockableN(std::mutex, other, "unnamed");
	TracySharedLockable(std::shared_timed_mutex, unused);
	TracySharedLockableN(std::shared_timed_mutex, table, "table");
};

static void locks()
{
	World world;

	LockableName(world.mutex, "mutex", 5);
	{
		const std::lock_guard<LockableBase(std::mutex)> guard(world.mutex);

		LockMark(world.mutex);
	}
	if (world.mutex.try_lock())
		world.mutex.unlock();
	{
		const std::lock_guard<SharedLockableBase(std::shared_timed_mutex)> guard(
			world.table);
	}
	const std::shared_lock<SharedLockableBase(std::shared_timed_mutex)> guard(world.table);
}

static void frames()
{
	static const uint32_t pixels[4 * 4] = { 0 };

	for (int i = 0; i < 2; i++) {
		FrameImage(pixels, 4, 4, 0, false);
		FrameMark;
		FrameMarkNamed("tick");
	}
	FrameMarkStart("audio");
	FrameMarkEnd("audio");
	(void)pixels;
}

static void fibers()
{
	TracyFiberEnter("job");
	{
		ZoneScopedN("in a fiber");
		TracyFiberLeave;
		TracyFiberEnterHint("job", 1);
	}
	TracyFiberLeave;
}

/* Those that C lacks. */
static void the_rest()
{
	const uint32_t level = TracySectionEnter("section %d", 1);
	const uint32_t menu = TracySectionEnterCategory(2, "section");

	TracySectionLeave(level);
	TracySectionLeave(menu);
	(void)level, (void)menu;
	TracySectionSetup(2, "menus");
	TracySetProgramName("game");
	TracyParameterSetup(0, "speed", TracyParamTypeInt, 1);
	TracyParameterRegister(nullptr, nullptr);
	TracySourceCallbackRegister(nullptr, nullptr);
	TracyNoop;
}

int main(int argc, char **)
{
	tracy::SetThreadName("a thread with a long name");
	if (argc > 1) {
		the_rest();
		return 0;
	}
	plain();
	tinted();
	variables();
	transient();
	stacks();
	values();
	locks();
	frames();
	fibers();
	return TracyIsStarted && TracyIsConnected ? 0 : 7;
}
