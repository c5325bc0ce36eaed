#include <stdint.h>
#include <stdlib.h>

typedef struct { uint32_t n[4]; void *first; int *second; } pair;
typedef struct { void *p[12]; } dozen;

int leaf_add(int a, int b);
int leaf_fail(void);
int leaf_sleep(int ms);
int leaf_wait(int *flag, int until);
int leaf_call(uintptr_t handle);
int leaf_load(int *p);
void leaf_value(pair p);
void leaf_address(pair *p);
void leaf_dozen(dozen *p);
void leaf_any(void *p);
void leaf_spin(void);
