// See os.h.
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#define OS_NO_MEMORY ENOMEM
#define OS_THREAD(name, arg) void *name(void *arg)

typedef pthread_mutex_t os_mutex;
typedef pthread_cond_t os_cond;
typedef pthread_t os_thread;

static inline int64_t os_now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

static inline int os_mutex_init(os_mutex *m) { return pthread_mutex_init(m, NULL); }
static inline void os_mutex_destroy(os_mutex *m) { pthread_mutex_destroy(m); }
static inline void os_lock(os_mutex *m) { pthread_mutex_lock(m); }
static inline void os_unlock(os_mutex *m) { pthread_mutex_unlock(m); }

static inline void os_cond_destroy(os_cond *c) { pthread_cond_destroy(c); }
static inline void os_signal(os_cond *c) { pthread_cond_signal(c); }
static inline void os_wait(os_cond *c, os_mutex *m) { pthread_cond_wait(c, m); }

#ifdef __APPLE__
// macOS has no pthread_condattr_setclock, but can wait for a length of time.
static inline int os_cond_init(os_cond *c) { return pthread_cond_init(c, NULL); }

static inline void os_wait_until(os_cond *c, os_mutex *m, int64_t deadline) {
	int64_t left = deadline - os_now();
	struct timespec t = {left / 1000000000, left % 1000000000};
	if (left > 0)
		pthread_cond_timedwait_relative_np(c, m, &t);
}
#else
static inline int os_cond_init(os_cond *c) {
	pthread_condattr_t attr;
	int err = pthread_condattr_init(&attr);
	if (err)
		return err;
	if (!(err = pthread_condattr_setclock(&attr, CLOCK_MONOTONIC)))
		err = pthread_cond_init(c, &attr);
	pthread_condattr_destroy(&attr);
	return err;
}

static inline void os_wait_until(os_cond *c, os_mutex *m, int64_t deadline) {
	struct timespec t = {deadline / 1000000000, deadline % 1000000000};
	pthread_cond_timedwait(c, m, &t);
}
#endif

static inline int os_start(os_thread *t, size_t stack, void *(*run)(void *), void *arg) {
	pthread_attr_t attr;
	int err = pthread_attr_init(&attr);
	if (err)
		return err;
	if (!stack || !(err = pthread_attr_setstacksize(&attr, stack)))
		err = pthread_create(t, &attr, run, arg);
	pthread_attr_destroy(&attr);
	return err;
}

static inline void os_join(os_thread t) { pthread_join(t, NULL); }
static inline uintptr_t os_self(void) { return (uintptr_t)pthread_self(); }

static inline size_t os_default_stack(void) {
	pthread_attr_t attr;
	size_t size = 0;
	if (!pthread_attr_init(&attr)) {
		pthread_attr_getstacksize(&attr, &size);
		pthread_attr_destroy(&attr);
	}
	return size;
}

// glibc gives threads arenas of their own, which outlive them, and by itself
// returns only the free memory at an arena's end.
#ifdef __GLIBC__
#include <malloc.h>
static inline void os_trim(void) { malloc_trim(0); }
#else
static inline void os_trim(void) {}
#endif

// write is a cancellation point, and a producer that ended there would never
// finish its push. The raw system call is not.
#if defined(__linux__) || defined(__FreeBSD__)
#include <sys/syscall.h>
#define os_write(fd, data, n) syscall(SYS_write, (long)(fd), data, n)
#else
#define os_write write
#endif

static inline void os_notify(uintptr_t notifier) {
	int saved = errno;
	uint64_t one = 1;
	while (os_write((int)notifier, &one, sizeof one) < 0 && errno == EINTR) {
	}
	errno = saved;
}
