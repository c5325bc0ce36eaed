// See os.h.
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#define OS_NO_MEMORY ERROR_NOT_ENOUGH_MEMORY
#define OS_THREAD(name, arg) DWORD WINAPI name(void *arg)

typedef SRWLOCK os_mutex;
typedef CONDITION_VARIABLE os_cond;
typedef HANDLE os_thread;

static inline int64_t os_now(void) {
	LARGE_INTEGER count, hertz;
	QueryPerformanceCounter(&count);
	QueryPerformanceFrequency(&hertz);
	int64_t c = count.QuadPart, f = hertz.QuadPart;
	return c / f * 1000000000 + c % f * 1000000000 / f;
}

static inline int os_mutex_init(os_mutex *m) {
	InitializeSRWLock(m);
	return 0;
}
static inline void os_mutex_destroy(os_mutex *m) { (void)m; }
static inline void os_lock(os_mutex *m) { AcquireSRWLockExclusive(m); }
static inline void os_unlock(os_mutex *m) { ReleaseSRWLockExclusive(m); }

static inline int os_cond_init(os_cond *c) {
	InitializeConditionVariable(c);
	return 0;
}
static inline void os_cond_destroy(os_cond *c) { (void)c; }
static inline void os_signal(os_cond *c) { WakeConditionVariable(c); }
static inline void os_wait(os_cond *c, os_mutex *m) { SleepConditionVariableSRW(c, m, INFINITE, 0); }

static inline void os_wait_until(os_cond *c, os_mutex *m, int64_t deadline) {
	int64_t ms = (deadline - os_now()) / 1000000 + 1;
	if (ms > 0)
		SleepConditionVariableSRW(c, m, ms < MAXLONG ? (DWORD)ms : MAXLONG, 0);
}

static inline int os_start(os_thread *t, size_t stack, LPTHREAD_START_ROUTINE run, void *arg) {
	*t = CreateThread(NULL, stack, run, arg, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
	return *t ? 0 : (int)GetLastError();
}

static inline void os_join(os_thread t) {
	WaitForSingleObject(t, INFINITE);
	CloseHandle(t);
}
static inline uintptr_t os_self(void) { return GetCurrentThreadId(); }
static inline size_t os_default_stack(void) { return 0; }
static inline void os_trim(void) {}

static inline void os_notify(uintptr_t notifier) {
	DWORD saved = GetLastError(), written;
	uint64_t one = 1;
	WriteFile((HANDLE)notifier, &one, sizeof one, &written, NULL);
	SetLastError(saved);
}
