package main

/*
#define _GNU_SOURCE
#include <pthread.h>
#include <time.h>
#include <unistd.h>

extern void nextRequest(int), writeOutput(void);

// burn computes for about so many microseconds.
static void burn(long us) {
	unsigned long x = 1;
	for (long i = 0; i < us * 800; i++) x = (x ^ x >> 29) * 0x9e3779b97f4a7c15;
	volatile unsigned long kept = x;
	(void)kept;
}

// The threads of an embedded interpreter take each request in a callback.
static int query_us;

static void *interpret(void *id) {
	for (;;) {
		nextRequest((int)(long)id);
		if (query_us) usleep(query_us);
		for (int i = 0; i < 10; i++) burn(5), writeOutput();
	}
}

static void start_interpreters(int n, int us) {
	query_us = us;
	pthread_t thread;
	for (long id = 0; id < n; id++) pthread_create(&thread, 0, interpret, (void *)id);
}
*/
import "C"

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// share has so many goroutines do n operations between them.
func share(goroutines, n int, op func()) {
	var left atomic.Int64
	left.Store(int64(n))
	var wg sync.WaitGroup
	for range goroutines {
		wg.Go(func() {
			for left.Add(-1) >= 0 {
				op()
			}
		})
	}
	wg.Wait()
}

func sleeps() func(int) {
	us := C.uint(number(5))
	return func(n int) { share(number(4), n, func() { C.usleep(us) }) }
}

func computes() func(int) {
	us := C.long(number(5))
	return func(n int) {
		var done atomic.Bool
		go func() {
			share(number(4), n, func() { C.burn(us) })
			done.Store(true)
		}()
		var late []time.Duration
		for len(late) == 0 || !done.Load() {
			began := time.Now()
			time.Sleep(time.Millisecond)
			late = append(late, time.Since(began)-time.Millisecond)
		}
		slices.Sort(late)
		figures = fmt.Sprintf("timer-p50 %d\n", late[len(late)/2])
	}
}

func interpreters() func(int) {
	C.start_interpreters(C.int(len(serving)), C.int(number(5)))
	return func(n int) {
		share(number(4), n, func() {
			done := make(chan struct{})
			requests <- done
			<-done
		})
	}
}
