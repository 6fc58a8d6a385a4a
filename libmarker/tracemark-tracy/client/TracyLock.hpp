/*
 * TracyLock.hpp: the types of Tracy's lockables.
 * SPDX-License-Identifier: MIT
 */
#ifndef TRACEMARK_TRACY_LOCK_HPP
#define TRACEMARK_TRACY_LOCK_HPP
#ifdef __GNUC__
#pragma GCC system_header
#endif

#include "TracyProfiler.hpp"

#ifdef TRACEMARK_TRACY_ENABLED
namespace tracy
{
/* For a lock that the program takes itself, and only tells of. */
class LockableCtx
{
      public:
	LockableCtx(const SourceLocationData *site)
	{
		const char *name = tracemark_tracy_either(site->name, site->function);

		CustomName(name, strlen(name));
	}

	LockableCtx(const LockableCtx &) = delete;
	LockableCtx &operator=(const LockableCtx &) = delete;

	void CustomName(const char *name, size_t size)
	{
		tracemark_tracy_name_lock(&lock_, name, size);
	}

	void Mark(const SourceLocationData *site)
	{
		tracemark_tracy_lock(&lock_, TRACEMARK_VERB_HELD_HERE, site->file, site->line);
	}

	bool BeforeLock()
	{
		return tell(TRACEMARK_VERB_WAIT);
	}

	void AfterLock()
	{
		tell(TRACEMARK_VERB_ACQUIRE);
	}

	void AfterTryLock(bool is_held)
	{
		tracemark_tracy_tried(&lock_, TRACEMARK_VERB_ACQUIRE, is_held);
	}

	void AfterUnlock()
	{
		tell(TRACEMARK_VERB_RELEASED);
	}

	bool BeforeLockShared()
	{
		return tell(TRACEMARK_VERB_WAIT_SHARED);
	}

	void AfterLockShared()
	{
		tell(TRACEMARK_VERB_ACQUIRE_SHARED);
	}

	void AfterTryLockShared(bool is_held)
	{
		tracemark_tracy_tried(&lock_, TRACEMARK_VERB_ACQUIRE_SHARED, is_held);
	}

	void AfterUnlockShared()
	{
		tell(TRACEMARK_VERB_RELEASED);
	}

      private:
	bool tell(char verb)
	{
		return tracemark_tracy_lock(&lock_, verb, "", 0) != 0;
	}

	__tracy_lockable_context_data lock_;
};

using SharedLockableCtx = LockableCtx;

template <typename Mutex> class Lockable : public tracemark_lockable<Mutex>
{
      public:
	Lockable(const SourceLocationData *site) : tracemark_lockable<Mutex>(name_)
	{
		const char *name = tracemark_tracy_either(site->name, site->function);

		CustomName(name, strlen(name));
	}

	void CustomName(const char *name, size_t size)
	{
		tracemark_tracy_copy(name_, sizeof(name_), name, size);
	}

	void Mark(const SourceLocationData *site)
	{
		TRACEMARK_LOCK_AT(TRACEMARK_VERB_HELD_HERE, this, name_, site->file,
				  (int)site->line);
	}

      private:
	char name_[TRACEMARK_TRACY_NAME_SIZE];
};

/* A type of its own, since programs overload on the two. */
template <typename Mutex> class SharedLockable : public Lockable<Mutex>
{
      public:
	using Lockable<Mutex>::Lockable;
};
} // namespace tracy
#endif
#endif /* TRACEMARK_TRACY_LOCK_HPP */
