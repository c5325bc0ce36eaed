// What the package's C code offers to its Go code. Addresses that Go has
// already pinned and checked travel as integers.
#ifndef TREADLE_PRIVATE_H
#define TREADLE_PRIVATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// call.c

// A batch is spans of entries, which run from high addresses to low. An entry is
// an argument and then a record. batch_unsafe.go has types with these layouts.
typedef struct {
	uint64_t fn;
	uint32_t size;
	int32_t err;
} treadle_record;

typedef struct {
	uintptr_t low, high;
} treadle_span;

// Returns false if it stopped at a null function.
bool treadle_run(treadle_span *spans, size_t n);
// Its argument is the address of another record, whose call it makes.
void treadle_indirect(void *);
// Both call fn(arg) and return the errno that it leaves. cgo is told that the
// first never calls back.
int treadle_call(char *arg, uintptr_t fn);
int treadle_call_any(uintptr_t arg, uintptr_t fn);
void treadle_nothing(void **pointers);
// These three are os_self, os_default_stack and os_trim.
uintptr_t treadle_thread_id(void);
size_t treadle_default_stack(void);
void treadle_trim(void);

// queue.c

// Returns zeroed memory whose pages are present, or NULL.
void *treadle_alloc(size_t n);
int treadle_push(void *context, const void *msg, size_t n);

// symbol.c

// Writes fn's name in the executable's symbol table to name. Without one, it writes nothing.
void treadle_symbol(uintptr_t fn, char *name, size_t size);

// workers.c

typedef struct treadle_pool treadle_pool;

// The calling thread's pool and the job that it runs, or zero if it is no worker.
typedef struct {
	treadle_pool *pool;
	uintptr_t job;
} treadle_running_job;
treadle_running_job treadle_own_job(void);

typedef struct {
	treadle_pool *pool;
	int err;
} treadle_opened;

// A job and what became of it. Go's type outcome has the same layout.
typedef struct {
	uintptr_t job;
	int32_t err;     // the call's errno
	int32_t refused; // or why it was never made
} treadle_outcome;

typedef struct {
	int threads, running, queued;
} treadle_counts;

// The notifier is signalled when there is something to collect.
treadle_opened treadle_pool_open(int min, int max, int64_t idle_ns, size_t stack, uintptr_t notifier);
// The result names the job until it is cancelled or collected. If it is watched
// and accepted, treadle_pool_watch must return before another is watched.
treadle_outcome treadle_pool_submit(treadle_pool *, uintptr_t fn, uintptr_t arg, bool watched);
// Collects the watched job if it is done within ns. Otherwise the result's job
// is 0, and the job becomes like any other.
treadle_outcome treadle_pool_watch(treadle_pool *, int64_t ns);
// Withdraws the job, unless it has started.
bool treadle_pool_cancel(treadle_pool *, uintptr_t job);
// Reports whether the job has yet to start. It need not exist any more.
bool treadle_pool_is_queued(treadle_pool *, uintptr_t job);
// Takes up to n outcomes and returns their number; if that is n, there may be
// more, for which the notifier will not be signalled.
// Returns -1 once the pool is closed and drained.
int treadle_pool_collect(treadle_pool *, treadle_outcome *out, int n);
treadle_counts treadle_pool_counts(treadle_pool *);
// Begins to drain. Nothing may be submitted afterwards.
void treadle_pool_close(treadle_pool *);
// Waits for a closed pool's threads to end, and frees it.
void treadle_pool_free(treadle_pool *);

#endif
