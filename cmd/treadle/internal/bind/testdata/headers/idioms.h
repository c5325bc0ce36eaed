// What real libraries do with errors, handles, strings that may be NULL, structs with a length, and callbacks.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { DONE, BUSY, BROKEN } outcome;
static _Thread_local char last_error[32];
static inline const char *explain(int code) { return code == BUSY ? "try later" : NULL; }
static inline outcome attempt(int code) { return code; }
static inline outcome unchecked(int code) { return code; }
static inline int count_or_fail(int n) { snprintf(last_error, sizeof last_error, "bad count %d", n); return n; }
static inline void count_nothing(void) {}
static inline const char *last_words(void) { return last_error; }
static inline const char *echo(int n) { return count_or_fail(n), last_error; }

typedef void widget;
typedef void *token;
typedef void *any_pointer;
struct widget_state { int (*on_click)(void *, int); void (*on_text)(void *, const char **); void *data; const char *why; long size; };
static inline widget *widget_new(int ok) { count_or_fail(ok); return ok > 0 ? calloc(1, sizeof(struct widget_state)) : NULL; }
static inline void widget_free(widget *w) { free(w); }
static inline token widget_token(widget *w) { return w; }
static inline any_pointer token_memory(token t) { return t; }
static inline int widget_resize(widget *w, int size) { ((struct widget_state *)w)->why = "too small"; return size - 10; }
static inline const char *widget_why(widget *w) { return ((struct widget_state *)w)->why; }
static inline void widget_set_data(widget *w, void *data) { ((struct widget_state *)w)->data = data; }
static inline void widget_on_text(widget *w, void (*f)(void *, const char **)) { ((struct widget_state *)w)->on_text = f; }
enum { OPTION_SIZE, OPTION_CLICK };
static inline void widget_set(widget *w, int option, ...) {
	struct widget_state *s = w;
	va_list ap;
	va_start(ap, option);
	if (option == OPTION_SIZE) s->size = va_arg(ap, long);
	else s->on_click = va_arg(ap, int (*)(void *, int));
	va_end(ap);
}
static inline long widget_click(widget *w) {
	struct widget_state *s = w;
	if (s->on_text) s->on_text(s->data, (const char *[]){"a", "", "b", NULL}), s->on_text(s->data, NULL);
	return s->on_click ? s->on_click(s->data, s->size) : -1;
}

// As in libuv, the callback gets the caller's struct.
typedef struct alarm { void *data; void (*ring)(int, struct alarm *); } alarm_t;
static inline void alarm_start(alarm_t *a, void (*ring)(int, alarm_t *)) { a->ring = ring; }
static inline void alarm_ring(alarm_t *a) { a->ring(3, a); }
typedef struct { int (*f)(void *); void *user; } job;
static inline void job_set(job *j, int (*f)(void *)) { j->f = f; }
static inline int job_run(job *j) { return j->f(j->user); }

static inline const char *same_text(const char *s) { return s; }
static inline int text_size(const char *s, int n) { return s ? n : -1; }
static inline const char *some_text(int n) { return n < 0 ? NULL : &"ab"[2 - n]; }
static inline void give_text(int n, const char **s) { *s = some_text(n); }
static inline void tell_text(int n, void (*f)(void *, const char *), void *data) { f(data, some_text(n)); }
static inline int own_text(const char *s, void (*done)(void *)) { int n = s ? strlen(s) : -1; done((void *)s); return n; }

typedef struct { unsigned char size; void *bytes; } datum;
struct numbers { const int *v; long n; };
static char stored[3] = "xyz";
static inline int datum_size(datum *d) { return d ? d->size : -1; }
static inline void datum_fetch(datum *d) { *d = (datum){3, stored}; }
static inline void datum_shrink(datum *d) { d->size--; }
static inline void datum_tail(datum *in, datum *out) { *out = (datum){in->size - 1, (char *)in->bytes + 1}; }
static inline void datum_tell(int (*f)(const datum *, void *), void *data) { f(&(datum){2, stored}, data), f(NULL, data); }
static inline int datum_total(const datum *all, int count) { return count ? all->size + datum_total(all + 1, count - 1) : 0; }
static inline struct numbers numbers_rest(struct numbers s) { return (struct numbers){s.v + 1, s.n - 1}; }
