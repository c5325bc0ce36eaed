// These do next to nothing, so that a wrapper's own cost is plain to see.
#include <stddef.h>

typedef void object;
typedef struct { double x, y; } point;

int add(int a, int b);
point swap(point p);
int divide(int a, int b, int *remainder);
int last(const unsigned char *bytes, size_t n);
size_t measure(const char *text);
const char *text_of(int n);
object *object_new(void);
int object_try(object *o, int code);
const char *describe(int code);
int apply(int (*f)(void *, int), void *data);
void object_set_data(object *o, void *data);
void object_set_hook(object *o, int (*f)(void *, int));
int object_fire(object *o);
