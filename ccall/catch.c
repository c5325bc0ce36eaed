//go:build cgo && (amd64 || arm64) && (linux || darwin || freebsd) && !purego

// Go's runtime does not know of a Leaf call, and can make no sense of a fault or
// a callback during one. This file catches both first, and returns to the Go
// code that made the call, which can say where it came from.
//
// A thread is in such a call if its stack pointer is in a P's stack. That costs
// the call itself nothing.
#define _GNU_SOURCE
#include "catch.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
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

// Returns only if sp is in no P's stack or guard.
static void abandon_call(uintptr_t sp, uintptr_t failure, uintptr_t address, uintptr_t pc) {
	for (treadle_stack *s = stacks; s && *seal(s) == s; s = s->next) {
		if (s->low <= sp && sp <= (uintptr_t)s) {
			s->failure = failure;
			s->address = address;
			s->pc = pc;
			unwind(s);
		}
	}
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
		abandon_call(sp, TREADLE_CALLED_BACK, 0, 0);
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

void treadle_catch_callbacks(uintptr_t f) {
	unwind = (void (*)(treadle_stack *))f;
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

static void (*go_handler)(int, siginfo_t *, void *); // the same for every signal

// An abandoned call leaves the thread's signals blocked. The process is ending.
static void on_signal(int signal, siginfo_t *info, void *context) {
	struct {
		uintptr_t sp, pc;
	} at = {SP_AND_PC(((ucontext_t *)context)->uc_mcontext)};
	bool sent = info->si_code == SI_USER || info->si_code == SI_QUEUE;
	if (!sent)
		abandon_call(at.sp, signal, (uintptr_t)info->si_addr, at.pc);
	go_handler(signal, info, context);
}

uintptr_t treadle_signal_handler(int signal) {
	struct sigaction action;
	return sigaction(signal, NULL, &action) ? 0 : (uintptr_t)action.sa_sigaction;
}

void treadle_catch_signal(int signal) {
	struct sigaction action;
	if (sigaction(signal, NULL, &action))
		return;
	go_handler = action.sa_sigaction;
	action.sa_sigaction = on_signal;
	sigaction(signal, &action, NULL);
}
