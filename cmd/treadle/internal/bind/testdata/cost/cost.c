#include <stdlib.h>
#include <string.h>
#include "cost.h"

struct hook { int (*f)(void *, int); void *data; };
static const char text[] = {[0 ... 999] = 'x', 0};

int add(int a, int b) { return a + b; }
point swap(point p) { return (point){p.y, p.x}; }
int divide(int a, int b, int *remainder) { return *remainder = a % b, a / b; }
int last(const unsigned char *bytes, size_t n) { return bytes[n - 1]; }
size_t measure(const char *text) { return strlen(text); }
const char *text_of(int n) { return text + 1000 - n; }
object *object_new(void) { return calloc(1, sizeof(struct hook)); }
int object_try(object *o, int code) { return code; }
const char *describe(int code) { return "it did not work"; }
int apply(int (*f)(void *, int), void *data) { return f(data, 20); }
void object_set_data(object *o, void *data) { ((struct hook *)o)->data = data; }
void object_set_hook(object *o, int (*f)(void *, int)) { ((struct hook *)o)->f = f; }
int object_fire(object *o) { return apply(((struct hook *)o)->f, ((struct hook *)o)->data); }
