//go:build cgo && (amd64 || arm64) && (linux || darwin || freebsd) && !purego

// Go's runtime does not know of a Leaf call, and can make no sense of a fault or
// a callback during one. This file catches these first, and returns to the Go code
// that made the call, which can say where it came from. It also reports a call that
// seems to hang, but lets that go on: nothing shows that it will never return.
//
// The process still ends, but without the report, in three cases:
//
//   - C replaced Go's handler before the first Leaf call, and passes the fault on to it.
//     A handler that C installs after Go has started is left alone, and works under Leaf.
//   - The callback is not to an //export function, such as one made by the purego module.
//   - Go gives no way to see the callback first. Before Go 1.28, that is when the program
//     calls runtime.SetCgoTraceback after its first Leaf call. From Go 1.28, it is on
//     macOS and in a C archive.
//
// A thread is in such a call if its stack pointer is in a P's stack. That costs
// the call itself nothing.
#define _GNU_SOURCE
#include "catch.h"
#include "os.h"
#include "private.h"
#include "signals.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/ucontext.h>

static treadle_stack *_Atomic stacks; // a list that only grows

// Every callback in the program looks for its stack, so most must not need the
// list. A block of addresses is marked if it, or another with the same low bits,
// holds a usable part of a P's stack.
enum { BLOCK_SHIFT = 20, BLOCKS = 1 << 16 };
static _Atomic bool marked[BLOCKS];

static _Atomic bool *block(uintptr_t address) { return &marked[(address >> BLOCK_SHIFT) % BLOCKS]; }

// The word below a record points to it, until an overrun is about to reach it.
static treadle_stack **seal(treadle_stack *s) { return (treadle_stack **)s - 1; }

void treadle_add_stack(treadle_stack *s, uintptr_t size) {
	*seal(s) = s;
	s->next = stacks;
	stacks = s;
	for (uintptr_t below = 0; below < size + (1 << BLOCK_SHIFT); below += 1 << BLOCK_SHIFT)
		*block((uintptr_t)s - below) = true;
}

static void (*unwind)(treadle_stack *);

// A call begins by saving its caller's stack pointer, which is even. This is added
// to it when on_preempt first sees the call, and so the next call takes it away.
enum { SEEN = 1 };

// Returns the stack in which, or in whose guard, sp lies, or NULL.
static treadle_stack *stack_at(uintptr_t sp) {
	for (treadle_stack *s = stacks; s && *seal(s) == s; s = s->next)
		if (s->low <= sp && sp <= (uintptr_t)s)
			return s;
	return NULL;
}

// Returns only if s is NULL.
static void abandon_call(treadle_stack *s, uintptr_t failure, uintptr_t address, uintptr_t pc) {
	if (!s)
		return;
	s->registers[0] &= ~(uintptr_t)SEEN;
	s->failure = failure;
	s->address = address;
	s->pc = pc;
	unwind(s);
}

// Every function exported to C begins by calling the context function of
// runtime.SetCgoTraceback. That may be called only once, so it is left to the
// program, and these are its counterparts in runtime/cgo. They are weak, since
// not every Go release has them.
typedef void (*hook)(void *);
typedef struct {
	hook traceback, context, symbolizer;
} hooks;
__attribute__((weak)) void x_cgo_set_traceback_functions(hooks *);
__attribute__((weak)) hook _cgo_get_traceback_function(void);
__attribute__((weak)) hook _cgo_get_context_function(void);
__attribute__((weak)) hook _cgo_get_symbolizer_function(void);

static hook program_context;

static void refuse_callback(void) {
	uintptr_t sp = (uintptr_t)__builtin_frame_address(0);
	if (*block(sp))
		abandon_call(stack_at(sp), TREADLE_CALLED_BACK, 0, 0);
}

static void on_callback(void *arg) {
	refuse_callback();
	if (program_context)
		program_context(arg);
}

// From Go 1.28, runtime/cgo is written in Go and has no such counterparts. An ELF
// linker can put this in front of the function that calls the context function.
// The reference is weak for a C archive, which is linked without that flag.
#ifdef TREADLE_WRAP
__attribute__((weak)) uintptr_t __real__cgo_wait_runtime_init_done(void);

uintptr_t __wrap__cgo_wait_runtime_init_done(void) {
	refuse_callback();
	return __real__cgo_wait_runtime_init_done();
}
#endif

static void catch_callbacks(void) {
	if (!x_cgo_set_traceback_functions || !_cgo_get_traceback_function || !_cgo_get_context_function ||
	    !_cgo_get_symbolizer_function)
		return;
	program_context = _cgo_get_context_function();
	x_cgo_set_traceback_functions(&(hooks){_cgo_get_traceback_function(), on_callback, _cgo_get_symbolizer_function()});
}

#if defined(__linux__) && defined(__x86_64__)
#define SP_AND_PC(m) m.gregs[REG_RSP], m.gregs[REG_RIP]
#elif defined(__linux__)
#define SP_AND_PC(m) m.sp, m.pc
#elif defined(__APPLE__) && defined(__x86_64__)
#define SP_AND_PC(m) m->__ss.__rsp, m->__ss.__rip
#elif defined(__APPLE__)
#define SP_AND_PC(m) m->__ss.__sp, m->__ss.__pc
#elif defined(__x86_64__)
#define SP_AND_PC(m) m.mc_rsp, m.mc_rip
#else
#define SP_AND_PC(m) m.mc_gpregs.gp_sp, m.mc_gpregs.gp_elr
#endif

typedef struct {
	uintptr_t sp, pc;
} place;

static place interrupted(void *context) { return (place){SP_AND_PC(((ucontext_t *)context)->uc_mcontext)}; }

// An abandoned call leaves the thread's signals blocked. The process is ending.
static void on_fault(int signal, siginfo_t *info, void *context) {
	place at = interrupted(context);
	bool sent = info->si_code == SI_USER || info->si_code == SI_QUEUE;
	if (!sent)
		abandon_call(stack_at(at.sp), signal, (uintptr_t)info->si_addr, at.pc);
	treadle_pass_to_go(signal, info, context);
}

// The time between two signals counts only if it is under so many nanoseconds. With more,
// a stopped process or a slow page fault would count. With less, a busy machine would not.
enum { MAX_GAP = 100 * 1000 * 1000 };

static int64_t stuck_after;

// Where cstack.Call has its argument b, which is the leaf function, in words above the saved stack pointer.
#ifdef __x86_64__
enum { FUNCTION_WORD = 3 };
#else
enum { FUNCTION_WORD = 5 };
#endif

// No Go code can run here, so the caller goes unnamed. With these formats, snprintf takes no lock.
static void report_stuck(treadle_stack *s, uintptr_t pc) {
	int saved = errno;
	uintptr_t fn = ((uintptr_t *)(s->registers[0] - SEEN))[FUNCTION_WORD];
	char name[256], report[512];
	snprintf(name, sizeof name, "%#" PRIxPTR, fn);
	treadle_symbol(fn, name, sizeof name);
	int n = snprintf(report, sizeof report,
	                 "ccall: Leaf function %s has not returned after %" PRId64 " ms, at pc=%#" PRIxPTR ", and can freeze the program; "
	                 "a function that may block or take a lock needs Offload or plain cgo\n",
	                 name, stuck_after / 1000000, pc);
	(void)!write(STDERR_FILENO, report, n);
	errno = saved;
}

// The runtime sends SIGURG to a goroutine that has kept its P for 10 ms, and again at
// least every 10 ms until it yields, also while it waits to stop the world. So finding
// a call that is stuck takes no timer, and no thread that could run Go.
static void on_preempt(int signal, siginfo_t *info, void *context) {
	place at = interrupted(context);
	treadle_stack *s = *block(at.sp) ? stack_at(at.sp) : NULL;
	if (s) {
		int64_t now = os_now(), gap = now - s->last_seen;
		s->stayed = s->registers[0] & SEEN ? s->stayed + (gap < MAX_GAP ? gap : 0) : 0;
		s->registers[0] |= SEEN;
		s->last_seen = now;
		if (s->stayed >= stuck_after) {
			s->stayed = INT64_MIN; // once for each call
			report_stuck(s, at.pc);
		}
	}
	treadle_pass_to_go(signal, info, context);
}

void treadle_catch_failures(uintptr_t f, int64_t limit) {
	static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
	unwind = (void (*)(treadle_stack *))f;
	stuck_after = limit;
	catch_callbacks();
	for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
		treadle_intercept(faults[i], on_fault);
	treadle_intercept(SIGURG, on_preempt);
}
