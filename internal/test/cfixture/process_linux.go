//go:build linux

package cfixture

/*
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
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

void fx_prod(void *arg) {
	int64_t *a = arg;
	for (int64_t i = 0; i < a[0]; i++) {
		fx_sleep_for(a[1]);
		raise(SIGURG);
	}
}

void fx_await_input(void *arg) {
	_Atomic int32_t *a = arg;
	a[1] = 1;
	while (poll(&(struct pollfd){.fd = a[0], .events = POLLIN}, 1, -1) < 1) {
	}
}

static void *_Atomic hoards[64]; // a block in the middle of each
static _Atomic int hoarders;

static int fx_resident_hoards(void) {
	int n = 0;
	for (int i = 0; i < hoarders; i++) {
		unsigned char resident = 0;
		mincore((void *)((uintptr_t)hoards[i] & -(uintptr_t)getpagesize()), 1, &resident); // It fails if that is unmapped.
		n += resident & 1;
	}
	return n;
}

void fx_hoard(void *gate) {
	enum { BLOCK = 4096, BLOCKS = 2048 };
	static void *volatile kept;
	void *volatile blocks[BLOCKS];
	for (int i = 0; i < BLOCKS; i++)
		blocks[i] = memset(malloc(BLOCK), 1, BLOCK);
	kept = malloc(BLOCK);
	hoards[hoarders++] = blocks[BLOCKS / 2];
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

import (
	"sync/atomic"

	"github.com/treadle/treadle/ccall"
)

// More functions, each with the type of its argument.
var (
	Raise      = ccall.Func(C.fx_raise)       // int32: sends that signal to the thread
	IgnorePipe = ccall.Func(C.fx_ignore_pipe) // int32: 1 ignores SIGPIPE, and 0 restores what was there
	Blocked    = ccall.Func(C.fx_blocked)     // uint64: gets a bit for each signal that the thread blocks
	Prod       = ccall.Func(C.fx_prod)        // [2]int64: so many times, sleeps so many nanoseconds and raises SIGURG
	AwaitInput = ccall.Func(C.fx_await_input) // Input
	Hoard      = ccall.Func(C.fx_hoard)       // Gate: holds 8 MiB while it waits, and frees all but the last block
)

// An Input is a descriptor that AwaitInput waits to be readable.
type Input struct {
	FD      int32
	Entered atomic.Int32
}

// ResidentHoards returns for how many calls of Hoard, of at most 64, the system has not had the memory back.
func ResidentHoards() int { return int(C.fx_resident_hoards()) }

// Glibc says whether the C library is GNU's.
const Glibc = C.glibc == 1

// Allocated returns how many bytes malloc has given out and not had back. It needs Glibc.
func Allocated() int { return int(C.fx_allocated()) }
