// A pool of threads that belong to C, so that they go from one job to the next
// without ever waiting for a P. One mutex guards everything.
//
// A job is queued, then running, then done, and is freed when Go collects it. A
// queued job may be cancelled instead. A worker is idle only while the queue is
// empty, and each new job wakes the worker that has been idle for the shortest
// time, which lets the others time out.
//
// One job at a time may be watched: its caller waits in here and takes the
// outcome itself, so the job goes on no list when it is done and signals nobody.
//
// One further thread, the manager, starts and joins the workers. If callers did
// that, a worker would inherit its caller's affinity, priority and namespaces.
#include "os.h"
#include "private.h"

#include <stdatomic.h>
#include <stdlib.h>

#ifdef _WIN32
static void treadle_mark_worker(void) {}
#else
#include "signals.h"
#endif

enum {
	// After a thread could not be started. With less, the manager would spin while the
	// system is short of threads. With more, calls would wait for one that is to be had.
	RETRY_NS = 10 * 1000 * 1000,

	// From a worker's exit until its memory is given back. With less, workers that
	// time out together would each cost a walk of the heap. More keeps it longer.
	TRIM_NS = 100 * 1000 * 1000,

	// A trim locks each of malloc's arenas in turn, for up to 70 ms a gigabyte. The next
	// for idle workers waits so many times as long as the last took, which bounds that share of the time.
	TRIM_SPACING = 100,
	// It waits at most so many seconds, since the process may have been stopped in a trim.
	TRIM_MAX_WAIT_S = 10,
};

// A link is a member of a circular list, or its head.
typedef struct link {
	struct link *next, *prev;
} link_t;

static void list_init(link_t *l) { l->next = l->prev = l; }
static bool list_empty(link_t *l) { return l->next == l; }

static void list_append(link_t *list, link_t *l) {
	*l = (link_t){list, list->prev};
	l->prev->next = list->prev = l;
}

// Leaves l as an empty list, and returns it.
static void *list_remove(link_t *l) {
	l->prev->next = l->next;
	l->next->prev = l->prev;
	list_init(l);
	return l;
}

typedef struct {
	link_t link; // in queue or done
	uintptr_t fn, arg;
	int err, refused;
	bool queued, done;
} job;

// A worker is freed only with its pool, so it can be signalled without the lock.
typedef struct {
	link_t link; // in idle, exited or spare
	treadle_pool *pool;
	os_thread thread;
	os_cond wake;
} worker;

struct treadle_pool {
	int min, max;
	int64_t idle_ns;
	size_t stack;
	uintptr_t notifier;
	os_thread manager;

	os_mutex mu;
	os_cond wake_manager, wake_watcher;
	job *watched; // keeps the pool from draining
	link_t queue, done;
	link_t idle, exited, spare;
	treadle_counts n;
	bool notified; // Go will collect again without another signal
	bool closing, drained;
};

static _Thread_local treadle_pool *own_pool;
static _Thread_local job *own_job;

static bool needs_worker(treadle_pool *p) {
	return p->n.threads < p->max && p->n.queued > p->n.threads - p->n.running;
}

static job *dequeue(treadle_pool *p, link_t *l) {
	job *j = list_remove(l);
	j->queued = false;
	p->n.queued--;
	return j;
}

// Tells Go to collect. It may drop the lock for a moment.
static void notify(treadle_pool *p) {
	if (p->notified)
		return;
	p->notified = true;
	os_unlock(&p->mu);
	os_notify(p->notifier);
	os_lock(&p->mu);
}

// Passes on a job's outcome. It may drop the lock for a moment.
static void finish(treadle_pool *p, job *j) {
	j->done = true;
	if (j != p->watched) {
		list_append(&p->done, &j->link);
		notify(p);
		return;
	}
	os_unlock(&p->mu);
	os_signal(&p->wake_watcher);
	os_lock(&p->mu);
}

// Waits until there is a job, and returns false if the worker should exit instead.
static bool await_job(treadle_pool *p, worker *w) {
	int64_t deadline = 0;
	while (list_empty(&p->queue)) {
		int64_t now = os_now();
		if (!deadline)
			deadline = now + p->idle_ns;
		bool expired = now >= deadline;
		if (p->closing || (expired && p->n.threads > p->min))
			return false;
		list_append(&p->idle, &w->link);
		if (expired)
			os_wait(&w->wake, &p->mu);
		else
			os_wait_until(&w->wake, &p->mu, deadline);
		list_remove(&w->link); // unless whoever woke us has
	}
	return true;
}

static OS_THREAD(work, arg) {
	worker *w = arg;
	treadle_pool *p = own_pool = w->pool;
	os_lock(&p->mu);
	while (await_job(p, w)) {
		job *j = own_job = dequeue(p, p->queue.next);
		p->n.running++;
		os_unlock(&p->mu);
		treadle_mark_worker();
		j->err = treadle_call((char *)j->arg, j->fn);
		os_lock(&p->mu);
		p->n.running--;
		finish(p, j);
	}
	p->n.threads--;
	list_append(&p->exited, &w->link);
	os_signal(&p->wake_manager);
	os_unlock(&p->mu);
	return 0;
}

// Starts a worker. It drops the lock meanwhile.
static int start_worker(treadle_pool *p) {
	worker *w;
	int err;
	if (!list_empty(&p->spare)) {
		w = list_remove(p->spare.next);
	} else if (!(w = calloc(1, sizeof *w))) {
		return OS_NO_MEMORY;
	} else if ((err = os_cond_init(&w->wake))) {
		free(w);
		return err;
	}
	w->pool = p;
	p->n.threads++;
	os_unlock(&p->mu);
	err = os_start(&w->thread, p->stack, work, w);
	os_lock(&p->mu);
	if (err) {
		p->n.threads--;
		list_append(&p->spare, &w->link);
	}
	return err;
}

// Joins a worker that has exited. It drops the lock meanwhile.
static void join_worker(treadle_pool *p) {
	worker *w = list_remove(p->exited.next);
	os_unlock(&p->mu);
	os_join(w->thread);
	os_lock(&p->mu);
	list_append(&p->spare, &w->link);
}

static void refuse_queued(treadle_pool *p, int err) {
	// Jobs that arrive meanwhile get a try of their own.
	for (int n = p->n.queued; n > 0 && !list_empty(&p->queue); n--) {
		job *j = dequeue(p, p->queue.next);
		j->refused = err;
		finish(p, j);
	}
}

static _Atomic int64_t next_trim; // the earliest time; pools share it, as they do the heap

// Gives free memory back, and returns 0. If it is too soon, or another pool has just begun, it returns
// when to try again. A pool that has ended cannot try again, so it does not wait for its turn.
static int64_t trim(bool ended) {
	int64_t began = os_now(), next = next_trim;
	if (!ended && (began < next || !atomic_compare_exchange_strong(&next_trim, &next, began + TRIM_NS)))
		return next;
	os_trim();
	int64_t now = os_now(), wait = TRIM_SPACING * (now - began), most = TRIM_MAX_WAIT_S * INT64_C(1000000000);
	next_trim = now + (wait < most ? wait : most);
	return 0;
}

static OS_THREAD(manage, arg) {
	treadle_pool *p = arg;
	int64_t trim_at = 0; // 0 unless a worker has exited since the last trim
	os_lock(&p->mu);
	for (;;) {
		bool ended = p->closing && p->n.threads == 0;
		if (!list_empty(&p->exited)) {
			join_worker(p);
			trim_at = trim_at ? trim_at : os_now() + TRIM_NS;
		} else if (needs_worker(p)) {
			int err = start_worker(p);
			if (err && p->n.threads == 0)
				refuse_queued(p, err);
			else if (err)
				os_wait_until(&p->wake_manager, &p->mu, os_now() + RETRY_NS);
		} else if (trim_at && (os_now() >= trim_at || ended)) {
			os_unlock(&p->mu);
			trim_at = trim(ended);
			os_lock(&p->mu);
		} else if (ended && !p->watched) {
			break;
		} else if (trim_at) {
			os_wait_until(&p->wake_manager, &p->mu, trim_at);
		} else {
			os_wait(&p->wake_manager, &p->mu);
		}
	}
	p->drained = true;
	notify(p);
	os_unlock(&p->mu);
	return 0;
}

treadle_opened treadle_pool_open(int min, int max, int64_t idle_ns, size_t stack, uintptr_t notifier) {
	treadle_pool *p = malloc(sizeof *p);
	if (!p)
		return (treadle_opened){.err = OS_NO_MEMORY};
	*p = (treadle_pool){.min = min, .max = max, .idle_ns = idle_ns, .stack = stack, .notifier = notifier};
	list_init(&p->queue);
	list_init(&p->done);
	list_init(&p->idle);
	list_init(&p->exited);
	list_init(&p->spare);

	int err;
	if ((err = os_mutex_init(&p->mu)))
		goto no_mutex;
	if ((err = os_cond_init(&p->wake_manager)))
		goto no_cond;
	if ((err = os_cond_init(&p->wake_watcher)))
		goto no_second_cond;
	if ((err = os_start(&p->manager, 0, manage, p)))
		goto no_manager;

	os_lock(&p->mu);
	while (!err && p->n.threads < min)
		err = start_worker(p);
	os_unlock(&p->mu);
	if (!err)
		return (treadle_opened){.pool = p};
	treadle_pool_close(p);
	treadle_pool_free(p);
	return (treadle_opened){.err = err};

no_manager:
	os_cond_destroy(&p->wake_watcher);
no_second_cond:
	os_cond_destroy(&p->wake_manager);
no_cond:
	os_mutex_destroy(&p->mu);
no_mutex:
	free(p);
	return (treadle_opened){.err = err};
}

treadle_running_job treadle_own_job(void) { return (treadle_running_job){own_pool, (uintptr_t)own_job}; }

treadle_outcome treadle_pool_submit(treadle_pool *p, uintptr_t fn, uintptr_t arg, bool watched) {
	job *j = malloc(sizeof *j);
	if (!j)
		return (treadle_outcome){.refused = OS_NO_MEMORY};
	*j = (job){.fn = fn, .arg = arg, .queued = true};

	os_cond *wake = NULL;
	os_lock(&p->mu);
	list_append(&p->queue, &j->link);
	p->n.queued++;
	if (watched)
		p->watched = j;
	if (!list_empty(&p->idle))
		wake = &((worker *)list_remove(p->idle.prev))->wake;
	else if (needs_worker(p))
		wake = &p->wake_manager;
	os_unlock(&p->mu);
	if (wake)
		os_signal(wake);
	return (treadle_outcome){.job = (uintptr_t)j};
}

treadle_outcome treadle_pool_watch(treadle_pool *p, int64_t ns) {
	treadle_outcome out = {0};
	int64_t deadline = os_now() + ns;
	os_lock(&p->mu);
	job *j = p->watched;
	while (!j->done && os_now() < deadline)
		os_wait_until(&p->wake_watcher, &p->mu, deadline);
	if (j->done) {
		out = (treadle_outcome){(uintptr_t)j, j->err, j->refused};
		free(j);
	}
	p->watched = NULL;
	if (p->closing)
		os_signal(&p->wake_manager);
	os_unlock(&p->mu);
	return out;
}

bool treadle_pool_cancel(treadle_pool *p, uintptr_t id) {
	job *j = (job *)id;
	os_lock(&p->mu);
	bool queued = j->queued;
	if (queued)
		free(dequeue(p, &j->link));
	os_unlock(&p->mu);
	return queued;
}

bool treadle_pool_is_queued(treadle_pool *p, uintptr_t id) {
	bool queued = false;
	os_lock(&p->mu);
	for (link_t *l = p->queue.next; l != &p->queue && !queued; l = l->next)
		queued = (uintptr_t)l == id;
	os_unlock(&p->mu);
	return queued;
}

int treadle_pool_collect(treadle_pool *p, treadle_outcome *out, int n) {
	int i = 0;
	os_lock(&p->mu);
	for (; i < n && !list_empty(&p->done); i++) {
		job *j = list_remove(p->done.next);
		out[i] = (treadle_outcome){(uintptr_t)j, j->err, j->refused};
		free(j);
	}
	p->notified = i == n && !list_empty(&p->done);
	if (p->drained && i == 0)
		i = -1;
	else if (p->drained)
		os_notify(p->notifier); // nobody else is left to
	os_unlock(&p->mu);
	return i;
}

treadle_counts treadle_pool_counts(treadle_pool *p) {
	os_lock(&p->mu);
	treadle_counts n = p->n;
	os_unlock(&p->mu);
	return n;
}

void treadle_pool_close(treadle_pool *p) {
	os_lock(&p->mu);
	p->closing = true;
	while (!list_empty(&p->idle))
		os_signal(&((worker *)list_remove(p->idle.next))->wake);
	os_signal(&p->wake_manager);
	os_unlock(&p->mu);
}

void treadle_pool_free(treadle_pool *p) {
	os_join(p->manager);
	while (!list_empty(&p->spare)) {
		worker *w = list_remove(p->spare.next);
		os_cond_destroy(&w->wake);
		free(w);
	}
	os_cond_destroy(&p->wake_watcher);
	os_cond_destroy(&p->wake_manager);
	os_mutex_destroy(&p->mu);
	free(p);
}
