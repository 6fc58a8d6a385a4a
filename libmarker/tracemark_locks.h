/*
 * tracemark_locks.h: who waited for a lock, for how long, and who held it meanwhile.
 * SPDX-License-Identifier: MIT
 *
 *	TRACEMARK_MUTEX_LOCK(&queue->mutex, "job queue");
 *	TRACEMARK_MUTEX_UNLOCK(&queue->mutex);
 *
 *	tracemark_lockable<std::mutex> mutex{ "job queue" };
 *	TRACEMARK_LOCK_GUARD(mutex);
 *
 * A lock is known by its address. The report adds up those that share a name.
 */
#ifndef TRACEMARK_LOCKS_H
#define TRACEMARK_LOCKS_H

#include "tracemark_support.h"

/* Each makes its pthread call, recorded or not, and gives that call's result. */
#define TRACEMARK_MUTEX_LOCK(mutex, name) TRACEMARK_PTHREAD(mutex_lock, name, mutex)
#define TRACEMARK_MUTEX_TRYLOCK(mutex, name) TRACEMARK_PTHREAD(mutex_trylock, name, mutex)
#define TRACEMARK_MUTEX_TIMEDLOCK(mutex, deadline, name) \
	TRACEMARK_PTHREAD(mutex_timedlock, name, mutex, deadline)
#define TRACEMARK_MUTEX_UNLOCK(mutex) TRACEMARK_PTHREAD(mutex_unlock, "", mutex)

#define TRACEMARK_RWLOCK_RDLOCK(rwlock, name) TRACEMARK_PTHREAD(rwlock_rdlock, name, rwlock)
#define TRACEMARK_RWLOCK_WRLOCK(rwlock, name) TRACEMARK_PTHREAD(rwlock_wrlock, name, rwlock)
#define TRACEMARK_RWLOCK_TRYRDLOCK(rwlock, name) TRACEMARK_PTHREAD(rwlock_tryrdlock, name, rwlock)
#define TRACEMARK_RWLOCK_TRYWRLOCK(rwlock, name) TRACEMARK_PTHREAD(rwlock_trywrlock, name, rwlock)
#define TRACEMARK_RWLOCK_UNLOCK(rwlock) TRACEMARK_PTHREAD(rwlock_unlock, "", rwlock)

/* `name` is the mutex's. Waiting for the condition is neither holding it nor waiting for it. */
#define TRACEMARK_COND_WAIT(cond, mutex, name) TRACEMARK_PTHREAD(cond_wait, name, cond, mutex)
#define TRACEMARK_COND_TIMEDWAIT(cond, mutex, deadline, name) \
	TRACEMARK_PTHREAD(cond_timedwait, name, cond, mutex, deadline)

/* C++: holds a tracemark_lockable to the end of the scope, and notes this file and line. */
#define TRACEMARK_LOCK_GUARD(lockable) TRACEMARK_GUARD(tracemark_lock_guard, lockable)
#define TRACEMARK_SHARED_LOCK_GUARD(lockable) TRACEMARK_GUARD(tracemark_shared_guard, lockable)

/*
 * For a lock of any other kind. WAIT comes once an attempt has failed; then ACQUIRED, or ABANDONED
 * after a timeout. RELEASE comes just before the unlock.
 */
#define TRACEMARK_LOCK_WAIT(lock, name) TRACEMARK_LOCK_HERE(TRACEMARK_VERB_WAIT, lock, name)
#define TRACEMARK_LOCK_ACQUIRED(lock, name) TRACEMARK_LOCK_HERE(TRACEMARK_VERB_ACQUIRE, lock, name)
#define TRACEMARK_LOCK_WAIT_SHARED(lock, name) \
	TRACEMARK_LOCK_HERE(TRACEMARK_VERB_WAIT_SHARED, lock, name)
#define TRACEMARK_LOCK_ACQUIRED_SHARED(lock, name) \
	TRACEMARK_LOCK_HERE(TRACEMARK_VERB_ACQUIRE_SHARED, lock, name)
#define TRACEMARK_LOCK_ABANDONED(lock)                                         \
	TRACEMARK_VERB(TRACEMARK_TAG_LOCK, TRACEMARK_VERB_ABANDON, "", "%llx", \
		       TRACEMARK_ADDRESS(lock))
#define TRACEMARK_LOCK_RELEASE(lock)                                           \
	TRACEMARK_VERB(TRACEMARK_TAG_LOCK, TRACEMARK_VERB_RELEASE, "", "%llx", \
		       TRACEMARK_ADDRESS(lock))

/* ---- That is the interface, but for tracemark_lockable below. ---- */

#define TRACEMARK_LOCK_AT(verb, lock, name, file, line)                                       \
	TRACEMARK_VERB(TRACEMARK_TAG_LOCK, verb, name, "%llx %d %s", TRACEMARK_ADDRESS(lock), \
		       line, file)
#define TRACEMARK_LOCK_HERE(verb, lock, name) \
	TRACEMARK_LOCK_AT(verb, lock, name, __FILE__, __LINE__)
#define TRACEMARK_GUARD(type, lockable) \
	const type<decltype(lockable)> TRACEMARK_UNIQUE(__COUNTER__)(lockable, __FILE__, __LINE__)

/* On Windows, include pthread.h first to get these. */
#if !defined(_WIN32) || defined(PTHREAD_MUTEX_INITIALIZER)
#include <errno.h>
#include <pthread.h>

#define TRACEMARK_CALLER const char *name, const char *file, int line
#ifdef TRACEMARK_DISABLE
#define TRACEMARK_PTHREAD(call, name, ...) ((void)sizeof(name), pthread_##call(__VA_ARGS__))
#else
#define TRACEMARK_PTHREAD(call, name, ...)                                        \
	TRACEMARK_EITHER(tracemark_##call(__VA_ARGS__, name, __FILE__, __LINE__), \
			 pthread_##call(__VA_ARGS__))

/* A robust mutex whose owner died is held, though the call reports an error. */
static inline int tracemark_tried(int status, char verb, const volatile void *lock,
				  TRACEMARK_CALLER)
{
	if (status == 0 || status == EOWNERDEAD)
		TRACEMARK_LOCK_AT(verb, lock, name, file, line);
	return status;
}

static inline int tracemark_waited(int status, char verb, const volatile void *lock,
				   TRACEMARK_CALLER)
{
	if (status != 0 && status != EOWNERDEAD)
		TRACEMARK_LOCK_ABANDONED(lock);
	return tracemark_tried(status, verb, lock, name, file, line);
}

/* An attempt comes first, so that a lock which is free costs one marker and shows no wait. */
#define TRACEMARK_TAKE(lock, attempt, wait, verbs)                                           \
	const int status = tracemark_tried(attempt(lock), verbs[1], lock, name, file, line); \
	if (status != EBUSY)                                                                 \
		return status;                                                               \
	TRACEMARK_LOCK_AT(verbs[0], lock, name, file, line);                                 \
	return tracemark_waited(wait, verbs[1], lock, name, file, line)

TRACEMARK_API int tracemark_mutex_lock(pthread_mutex_t *mutex, TRACEMARK_CALLER)
{
	TRACEMARK_TAKE(mutex, pthread_mutex_trylock, pthread_mutex_lock(mutex), "wa");
}

TRACEMARK_API int tracemark_mutex_trylock(pthread_mutex_t *mutex, TRACEMARK_CALLER)
{
	return tracemark_tried(pthread_mutex_trylock(mutex), TRACEMARK_VERB_ACQUIRE, mutex, name,
			       file, line);
}

TRACEMARK_API int tracemark_mutex_unlock(pthread_mutex_t *mutex, TRACEMARK_CALLER)
{
	(void)name, (void)file, (void)line;
	TRACEMARK_LOCK_RELEASE(mutex);
	return pthread_mutex_unlock(mutex);
}

static inline int tracemark_woken(int status, pthread_mutex_t *mutex, TRACEMARK_CALLER)
{
	if (status != EPERM && status != ENOTRECOVERABLE)
		TRACEMARK_LOCK_AT(TRACEMARK_VERB_REACQUIRE, mutex, name, file, line);
	return status;
}

TRACEMARK_API int tracemark_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex,
				      TRACEMARK_CALLER)
{
	TRACEMARK_LOCK_RELEASE(mutex);
	return tracemark_woken(pthread_cond_wait(cond, mutex), mutex, name, file, line);
}

TRACEMARK_API int tracemark_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex,
					   const struct timespec *deadline, TRACEMARK_CALLER)
{
	TRACEMARK_LOCK_RELEASE(mutex);
	return tracemark_woken(pthread_cond_timedwait(cond, mutex, deadline), mutex, name, file,
			       line);
}

#if !defined(__GLIBC__) || defined(__USE_XOPEN2K) /* else strict C hides these from everyone */
TRACEMARK_API int tracemark_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline,
					    TRACEMARK_CALLER)
{
	TRACEMARK_TAKE(mutex, pthread_mutex_trylock, pthread_mutex_timedlock(mutex, deadline),
		       "wa");
}

TRACEMARK_API int tracemark_rwlock_rdlock(pthread_rwlock_t *rwlock, TRACEMARK_CALLER)
{
	TRACEMARK_TAKE(rwlock, pthread_rwlock_tryrdlock, pthread_rwlock_rdlock(rwlock), "WA");
}

TRACEMARK_API int tracemark_rwlock_wrlock(pthread_rwlock_t *rwlock, TRACEMARK_CALLER)
{
	TRACEMARK_TAKE(rwlock, pthread_rwlock_trywrlock, pthread_rwlock_wrlock(rwlock), "wa");
}

TRACEMARK_API int tracemark_rwlock_tryrdlock(pthread_rwlock_t *rwlock, TRACEMARK_CALLER)
{
	return tracemark_tried(pthread_rwlock_tryrdlock(rwlock), TRACEMARK_VERB_ACQUIRE_SHARED,
			       rwlock, name, file, line);
}

TRACEMARK_API int tracemark_rwlock_trywrlock(pthread_rwlock_t *rwlock, TRACEMARK_CALLER)
{
	return tracemark_tried(pthread_rwlock_trywrlock(rwlock), TRACEMARK_VERB_ACQUIRE, rwlock,
			       name, file, line);
}

TRACEMARK_API int tracemark_rwlock_unlock(pthread_rwlock_t *rwlock, TRACEMARK_CALLER)
{
	(void)name, (void)file, (void)line;
	TRACEMARK_LOCK_RELEASE(rwlock);
	return pthread_rwlock_unlock(rwlock);
}
#endif
#endif /* !TRACEMARK_DISABLE */
#endif /* pthreads */

#ifdef __cplusplus
/*
 * Wraps anything with lock(), try_lock() and unlock(), and offers whichever of the timed and
 * shared calls that has. It works with the standard guards and std::condition_variable_any.
 */
template <typename Mutex> class tracemark_lockable
{
      public:
	/* The name is not copied. */
	constexpr explicit tracemark_lockable(const char *name) : mutex_(), name_(name)
	{
	}

	Mutex &native()
	{
		return mutex_;
	}

	void lock(const char *file = "", int line = 0)
	{
		if (!TRACEMARK_EITHER(try_or_mark_wait(file, line), false))
			mutex_.lock();
		TRACEMARK_LOCK_AT(TRACEMARK_VERB_ACQUIRE, this, name_, file, line);
	}

	bool try_lock()
	{
		return tried(mutex_.try_lock(), TRACEMARK_VERB_ACQUIRE);
	}

	template <typename Duration> bool try_lock_for(const Duration &duration)
	{
		return waited(TRACEMARK_EITHER(try_or_mark_wait("", 0), false) ||
				      mutex_.try_lock_for(duration),
			      TRACEMARK_VERB_ACQUIRE);
	}

	template <typename Time> bool try_lock_until(const Time &time)
	{
		return waited(TRACEMARK_EITHER(try_or_mark_wait("", 0), false) ||
				      mutex_.try_lock_until(time),
			      TRACEMARK_VERB_ACQUIRE);
	}

	void unlock()
	{
		TRACEMARK_LOCK_RELEASE(this);
		mutex_.unlock();
	}

	void lock_shared(const char *file = "", int line = 0)
	{
		if (!TRACEMARK_EITHER(try_shared_or_mark_wait(file, line), false))
			mutex_.lock_shared();
		TRACEMARK_LOCK_AT(TRACEMARK_VERB_ACQUIRE_SHARED, this, name_, file, line);
	}

	bool try_lock_shared()
	{
		return tried(mutex_.try_lock_shared(), TRACEMARK_VERB_ACQUIRE_SHARED);
	}

	template <typename Duration> bool try_lock_shared_for(const Duration &duration)
	{
		return waited(TRACEMARK_EITHER(try_shared_or_mark_wait("", 0), false) ||
				      mutex_.try_lock_shared_for(duration),
			      TRACEMARK_VERB_ACQUIRE_SHARED);
	}

	template <typename Time> bool try_lock_shared_until(const Time &time)
	{
		return waited(TRACEMARK_EITHER(try_shared_or_mark_wait("", 0), false) ||
				      mutex_.try_lock_shared_until(time),
			      TRACEMARK_VERB_ACQUIRE_SHARED);
	}

	void unlock_shared()
	{
		TRACEMARK_LOCK_RELEASE(this);
		mutex_.unlock_shared();
	}

      private:
	bool try_or_mark_wait(const char *file, int line)
	{
		return mutex_.try_lock() ||
		       (TRACEMARK_LOCK_AT(TRACEMARK_VERB_WAIT, this, name_, file, line), false);
	}

	bool try_shared_or_mark_wait(const char *file, int line)
	{
		return mutex_.try_lock_shared() ||
		       (TRACEMARK_LOCK_AT(TRACEMARK_VERB_WAIT_SHARED, this, name_, file, line),
			false);
	}

	bool tried(bool is_held, char verb)
	{
		if (is_held)
			TRACEMARK_LOCK_AT(verb, this, name_, "", 0);
		return is_held;
	}

	bool waited(bool is_held, char verb)
	{
		if (!is_held)
			TRACEMARK_LOCK_ABANDONED(this);
		return tried(is_held, verb);
	}

	Mutex mutex_;
	const char *name_;
};

template <typename Lockable> class tracemark_lock_guard
{
      public:
	tracemark_lock_guard(Lockable &lockable, const char *file, int line) : lockable_(lockable)
	{
		lockable_.lock(file, line);
	}

	~tracemark_lock_guard()
	{
		lockable_.unlock();
	}

	tracemark_lock_guard(const tracemark_lock_guard &) = delete;
	tracemark_lock_guard &operator=(const tracemark_lock_guard &) = delete;

      private:
	Lockable &lockable_;
};

template <typename Lockable> class tracemark_shared_guard
{
      public:
	tracemark_shared_guard(Lockable &lockable, const char *file, int line) : lockable_(lockable)
	{
		lockable_.lock_shared(file, line);
	}

	~tracemark_shared_guard()
	{
		lockable_.unlock_shared();
	}

	tracemark_shared_guard(const tracemark_shared_guard &) = delete;
	tracemark_shared_guard &operator=(const tracemark_shared_guard &) = delete;

      private:
	Lockable &lockable_;
};
#endif /* __cplusplus */

#endif /* TRACEMARK_LOCKS_H */
