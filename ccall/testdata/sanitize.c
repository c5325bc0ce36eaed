// Drives the package's C code for ThreadSanitizer, which cannot follow Go's
// atomics in C memory. It plays Go's part as ring_unsafe.go and workers.go do.
// .ci/checks/ccall builds and runs it.
#undef NDEBUG
#include "../os.h"
#include "../private.h"
#include "../queue.h"
#include "../treadle.h"

#include <assert.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

enum { PRODUCERS = 3, RING = 512, ROUNDS = 20, MESSAGES = 1000, JOBS = 300 };

static void await(int notifier) {
	eventfd_t signals;
	assert(eventfd_read(notifier, &signals) == 0);
}

typedef struct {
	void *context;
	uint32_t id, accepted;
	os_thread thread;
} producer;

static OS_THREAD(produce, arg) {
	producer *p = arg;
	for (;;) {
		uint32_t msg[12] = {p->id, p->accepted};
		int result = treadle_push(p->context, msg, 8 + p->accepted % 40);
		if (result == TREADLE_PUSH_CLOSED)
			return 0;
		if (result == TREADLE_PUSH_OK)
			p->accepted++;
		else
			sched_yield();
	}
}

// Takes one record, if one is ready.
static bool receive(control *c, uint32_t got[]) {
	char *record = (char *)(uintptr_t)c->ring + c->tail % RING;
	uint64_t header = *(_Atomic uint64_t *)record, n = header >> RECORD_SHIFT, size = 8 + (n + 7) / 8 * 8;
	if (!header)
		return false;
	if (header & RECORD_MESSAGE) {
		uint32_t *msg = (uint32_t *)(record + 8);
		assert(msg[1] == got[msg[0]]++ && n == 8 + msg[1] % 40);
	}
	memset(record, 0, size);
	c->tail += size;
	return true;
}

// Each round closes and frees a ring under its producers, and reuses the block.
static void test_queue(void) {
	static control c;
	producer producers[ROUNDS][PRODUCERS];
	uint32_t got[ROUNDS][PRODUCERS] = {0};
	for (int round = 0; round < ROUNDS; round++) {
		void *context = (char *)&c + round;
		c.ring = (uintptr_t)treadle_alloc(RING);
		c.size = RING;
		c.notifier = eventfd(0, 0);
		c.head = c.tail = c.asleep = 0;
		c.open = (uintptr_t)context;
		for (uint32_t id = 0; id < PRODUCERS; id++) {
			producer *p = &producers[round][id];
			*p = (producer){.context = context, .id = id};
			assert(os_start(&p->thread, 0, produce, p) == 0);
		}
		for (int i = 0; i < MESSAGES; i++) {
			if (receive(&c, got[round]))
				continue;
			c.asleep = 1;
			if (!receive(&c, got[round]))
				await(c.notifier);
		}
		for (c.open = 0; c.users;)
			sched_yield();
		while (receive(&c, got[round])) {
		}
		free((void *)(uintptr_t)c.ring);
		close(c.notifier);
	}
	for (int round = 0; round < ROUNDS; round++) {
		for (int id = 0; id < PRODUCERS; id++) {
			os_join(producers[round][id].thread);
			assert(producers[round][id].accepted == got[round][id]);
		}
	}
}

static _Atomic bool closing;

// Stands in for glibc's. A trim that takes 1 ms must be followed by 100 ms without one, but for Close.
int malloc_trim(size_t pad) {
	static _Atomic int64_t ended;
	assert(pad == 0 && (!ended || closing || os_now() - ended >= 100 * 1000 * 1000));
	usleep(1000);
	ended = os_now();
	return 0;
}

static void job(void *arg) {
	++*(int *)arg;
	errno = 7;
}

// Returns the number of outcomes, or -1 once the pool has drained.
static int collect(treadle_pool *p, int notifier) {
	treadle_outcome out[4];
	int total = 0, n;
	await(notifier);
	do {
		if ((n = treadle_pool_collect(p, out, 4)) < 0)
			return total ? total : -1;
		for (int i = 0; i < n; i++, total++)
			assert(out[i].err == 7 && !out[i].refused);
	} while (n == 4);
	return total;
}

static void test_pool(void) {
	for (int round = 0; round < ROUNDS; round++) {
		int notifier = eventfd(0, 0), ran[JOBS] = {0}, pending = 0;
		bool cancelled[JOBS];
		treadle_pool *p = treadle_pool_open(round % 3, 4, round % 2 ? 1000 : 1000000000, 0, notifier).pool;
		assert(p);
		for (int i = 0; i < JOBS; i++) {
			bool watched = i % 4 == 0;
			uintptr_t id = treadle_pool_submit(p, (uintptr_t)job, (uintptr_t)&ran[i], watched).job;
			bool seen = watched && treadle_pool_watch(p, i * 200).job == id;
			cancelled[i] = !seen && i % 3 == 0 && treadle_pool_cancel(p, id);
			pending += !seen && !cancelled[i];
			assert(id && treadle_pool_counts(p).threads <= 4);
			while (i % 50 == 25 && pending)
				pending -= collect(p, notifier);
		}
		// A watched job outlives Close.
		int last = 0;
		treadle_pool_submit(p, (uintptr_t)job, (uintptr_t)&last, true);
		closing = true;
		treadle_pool_close(p);
		assert(treadle_pool_watch(p, INT64_C(30000000000)).err == 7 && last == 1);
		for (int n; (n = collect(p, notifier)) >= 0;)
			pending -= n;
		treadle_pool_free(p);
		closing = false;
		close(notifier);
		assert(pending == 0);
		for (int i = 0; i < JOBS; i++)
			assert(ran[i] == !cancelled[i]);
	}
}

int main(void) {
	test_queue();
	test_pool();
	return 0;
}
