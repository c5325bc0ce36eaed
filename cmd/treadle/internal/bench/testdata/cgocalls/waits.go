package main

/*
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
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

// Two goroutines take turns at a table, and wait for each other in C.
typedef struct { pthread_mutex_t mu; pthread_cond_t changed; int turn; } table;

static table *new_table(void) {
	table *t = calloc(1, sizeof *t);
	pthread_mutex_init(&t->mu, 0), pthread_cond_init(&t->changed, 0);
	return t;
}

static void take_turn(table *t, int player) {
	pthread_mutex_lock(&t->mu);
	while (t->turn != player) pthread_cond_wait(&t->changed, &t->mu);
	t->turn = !player;
	pthread_mutex_unlock(&t->mu);
	pthread_cond_signal(&t->changed);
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

func turns() func(int) {
	return func(n int) {
		var wg sync.WaitGroup
		for range number(4) {
			table := C.new_table()
			for player := range C.int(2) {
				wg.Go(func() {
					for range n / number(4) {
						C.take_turn(table, player)
					}
				})
			}
		}
		wg.Wait()
	}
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
