//go:build linux

package cfixture

/*
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include "fixture.h"

void fx_raise(void *arg) { raise(*(int32_t *)arg); }

void fx_ignore_pipe(void *on) {
	static struct sigaction saved;
	if (*(int32_t *)on)
		sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, &saved);
	else
		sigaction(SIGPIPE, &saved, NULL);
}

void fx_blocked(void *arg) {
	sigset_t set;
	pthread_sigmask(SIG_BLOCK, NULL, &set);
	for (int signal = 1; signal <= 64; signal++)
		*(uint64_t *)arg |= (uint64_t)(sigismember(&set, signal) == 1) << (signal - 1);
}

void fx_stall(void *arg) {
	int64_t *a = arg;
	sigset_t all, old;
	sigfillset(&all);
	for (int64_t i = 0; i < a[0]; i++) {
		pthread_sigmask(SIG_BLOCK, &all, &old);
		fx_sleep_for(a[1]);
		pthread_sigmask(SIG_SETMASK, &old, NULL);
	}
}

void fx_hoard(void *gate) {
	enum { BLOCK = 4096, BLOCKS = 2048 };
	static void *volatile kept;
	void *volatile blocks[BLOCKS];
	for (int i = 0; i < BLOCKS; i++)
		blocks[i] = memset(malloc(BLOCK), 1, BLOCK);
	kept = malloc(BLOCK);
	fx_gate(gate);
	for (int i = 0; i < BLOCKS; i++)
		free(blocks[i]);
	(void)kept;
}

#ifdef __GLIBC__
#include <malloc.h>
enum { glibc = 1 };

static size_t fx_allocated(void) {
#if __GLIBC_PREREQ(2, 33)
	struct mallinfo2 m = mallinfo2();
#else
	struct mallinfo m = mallinfo();
#endif
	return m.uordblks + m.hblkhd;
}
#else
enum { glibc = 0 };

static size_t fx_allocated(void) { return 0; }
#endif
*/
import "C"

import "github.com/treadle/treadle/ccall"

// More functions, each with the type of its argument.
var (
	Raise      = ccall.Func(C.fx_raise)       // int32: sends that signal to the thread
	IgnorePipe = ccall.Func(C.fx_ignore_pipe) // int32: 1 ignores SIGPIPE, and 0 restores what was there
	Blocked    = ccall.Func(C.fx_blocked)     // uint64: gets a bit for each signal that the thread blocks
	Stall      = ccall.Func(C.fx_stall)       // [2]int64: so many times, takes no signal for so many nanoseconds, as if stopped
	Hoard      = ccall.Func(C.fx_hoard)       // Gate: holds HoardBytes while it waits, and frees all but the last block
)

// HoardBytes is how much Hoard allocates.
const HoardBytes = 8 << 20

// Glibc says whether the C library is GNU's.
const Glibc = C.glibc == 1

// Allocated returns how many bytes malloc has given out and not had back. It needs Glibc.
func Allocated() int { return int(C.fx_allocated()) }
