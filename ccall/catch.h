// Catches the failures of a Leaf call that does not go through cgo.
#ifndef TREADLE_CATCH_H
#define TREADLE_CATCH_H

#include <stdint.h>

// Go's cstack.Stack has this layout.
typedef struct treadle_stack {
	uintptr_t registers[4];
	uintptr_t failure; // a signal's number, or one of the enum below
	uintptr_t address, pc;
	uintptr_t low;
	struct treadle_stack *next;
	int64_t last_seen, stayed; // of a call that the runtime has tried to preempt
	uintptr_t padding;
} treadle_stack;

enum { TREADLE_CALLED_BACK = 1000 };

// Adds a stack with size usable bytes to those watched. Calls must not overlap.
void treadle_add_stack(treadle_stack *, uintptr_t size);
// Makes a Leaf call be abandoned, by way of the function unwind, if it calls back or
// raises a fault that Go would handle. One that takes limit nanoseconds is reported.
void treadle_catch_failures(uintptr_t unwind, int64_t limit);

#endif
