#include <stdbool.h>
#include <stdint.h>

extern int study_calls;
void study_count(void *unused);

// Times are in nanoseconds.
typedef struct {
	int64_t stay;
	bool callback;
	void *push, *context; // a queue's, or NULL
} study_call;

typedef struct {
	int64_t half_way, all;
} study_took;

study_took study_stay_twice(study_call);
