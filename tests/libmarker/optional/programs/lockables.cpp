// tracemark_lockable, with the standard's guards and with its own. The names say what happens.
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#if __cplusplus >= 201402L
#include <shared_mutex>
#endif

#include <tracemark_locks.h>

static tracemark_lockable<std::mutex> contended{ "contended" };

static void contend()
{
	std::unique_lock<decltype(contended)> lock(contended, std::defer_lock);
	std::atomic<bool> started(false);
	std::thread waiter;

	TRACEMARK_ZONE("holding");
	lock.lock();
	waiter = std::thread([&started] {
		started = true;
		TRACEMARK_LOCK_GUARD(contended);
	});
	while (!started)
		std::this_thread::yield();
	std::this_thread::sleep_for(std::chrono::milliseconds(100));
	lock.unlock();
	waiter.join();
}

static bool time_out()
{
	tracemark_lockable<std::timed_mutex> timed{ "timed out" };
	bool got_it = true;

	TRACEMARK_LOCK_GUARD(timed);
	std::thread([&] {
		got_it = timed.try_lock() || timed.try_lock_for(std::chrono::milliseconds(1)) ||
			 timed.try_lock_until(std::chrono::system_clock::now());
	}).join();
	return !got_it;
}

static void recurse(tracemark_lockable<std::recursive_mutex> &mutex)
{
	TRACEMARK_LOCK_GUARD(mutex);
	TRACEMARK_LOCK_GUARD(mutex);
}

static void wait_on_condition()
{
	tracemark_lockable<std::mutex> mutex{ "with a condition" };
	std::unique_lock<decltype(mutex)> lock(mutex);
	std::condition_variable_any condition;

	condition.wait_for(lock, std::chrono::milliseconds(1));
}

static bool share()
{
#if __cplusplus >= 201402L
	tracemark_lockable<std::shared_timed_mutex> mutex{ "shared" };
	int readers = 1;

	TRACEMARK_SHARED_LOCK_GUARD(mutex);
	std::thread([&] {
		using reader = std::shared_lock<decltype(mutex)>;

		readers += reader(mutex, std::try_to_lock).owns_lock();
		readers += reader(mutex, std::chrono::seconds(1)).owns_lock();
		readers += reader(mutex, std::chrono::system_clock::now()).owns_lock();
	}).join();
	return readers == 4;
#else
	return true;
#endif
}

int main()
{
	tracemark_lockable<std::recursive_mutex> recursive{ "recursive" };

	contend();
	recurse(recursive);
	wait_on_condition();
	return time_out() && share() ? 0 : 1;
}
