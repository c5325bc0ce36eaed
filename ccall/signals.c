//go:build unix

#include "signals.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

static treadle_handler go_handler;
static _Atomic(pthread_t) go_thread;

// A handler cannot use _Thread_local, whose first use in a shared library allocates.
static pthread_key_t on_worker;
static bool have_key;

uintptr_t treadle_signal_handler(int signal) {
	struct sigaction action;
	return sigaction(signal, NULL, &action) ? 0 : (uintptr_t)action.sa_sigaction;
}

void treadle_init_signals(uintptr_t handler) {
	go_handler = (treadle_handler)handler;
	have_key = !pthread_key_create(&on_worker, NULL);
}

void treadle_intercept(int signal, treadle_handler h) {
	struct sigaction action, old;
	if (!go_handler || sigaction(signal, NULL, &action) || action.sa_sigaction != go_handler)
		return;
	action.sa_sigaction = h;
	if (!sigaction(signal, &action, &old) && old.sa_sigaction != go_handler && old.sa_sigaction != h)
		sigaction(signal, &old, NULL); // Somebody set it in between.
}

void treadle_pass_to_go(int signal, siginfo_t *info, void *context) { go_handler(signal, info, context); }

// Go ignores these signals on its own threads, unless os/signal wants them, but on
// any other lets them end the process. So a worker sends them on to a thread of Go's.
// Blocking them would not do: a child process inherits the mask, but not a handler.
static void redirect(int signal, siginfo_t *info, void *context) {
	if (!pthread_getspecific(on_worker)) {
		go_handler(signal, info, context);
		return;
	}
	int saved = errno;
	pthread_kill(go_thread, signal);
	errno = saved;
}

void treadle_forward_signals(uintptr_t thread) {
	static const int ignored[] = {SIGPIPE, SIGXFSZ, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGXCPU,
#ifdef __linux__
	                              SIGIO,   SIGPWR
#endif
	};
	if (!have_key)
		return;
	go_thread = (pthread_t)thread;
	for (size_t i = 0; i < sizeof ignored / sizeof *ignored; i++)
		treadle_intercept(ignored[i], redirect);
#ifdef SIGRTMIN
	for (int signal = SIGRTMIN; signal <= SIGRTMAX; signal++)
		treadle_intercept(signal, redirect);
#endif
}

// Libraries ignore SIGPIPE for a while and then restore what they found, which may
// be Go's handler alone. Looking again is one system call beside a call's two wake-ups.
void treadle_mark_worker(void) {
	if (have_key) {
		pthread_setspecific(on_worker, &on_worker);
		treadle_intercept(SIGPIPE, redirect);
	}
}
