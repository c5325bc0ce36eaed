// Signal handlers that stand in front of Go's.
#ifndef TREADLE_SIGNALS_H
#define TREADLE_SIGNALS_H

#include <signal.h>
#include <stdint.h>

typedef void (*treadle_handler)(int, siginfo_t *, void *);

// Returns the address of a signal's handler.
uintptr_t treadle_signal_handler(int signal);
// Records Go's handler, which is the same for every signal. It comes once, before the functions below.
void treadle_init_signals(uintptr_t go_handler);

// Puts h in front of Go's handler. If the signal has another, or none, that stays.
void treadle_intercept(int signal, treadle_handler h);
// Lets Go's handler deal with a signal that has been intercepted.
void treadle_pass_to_go(int signal, siginfo_t *, void *context);

// Makes the signals that Go ignores on its own threads harmless on workers.
// go_thread must be a thread of Go's that never ends.
void treadle_forward_signals(uintptr_t go_thread);
// Marks the calling thread as a worker. It comes before each of its calls.
void treadle_mark_worker(void);

#endif
