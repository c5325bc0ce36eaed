// Functions whose types hide what they do with a string.
#include <stdlib.h>
#include <string.h>

static int notes;
static inline const char *note_new(void) { return notes++, strdup("note"); }
static inline void note_free(const char *note) { notes--, free((void *)note); }
static inline int notes_left(void) { return notes; }

static const char *title;
static inline void set_title(const char *text, void (*done)(void *)) { title = text; }
static inline int title_starts(void) { return *title; }

static inline int feed(const char *s, int len) { return len > 0 ? s[len - 1] : len; }
static inline int my_strncmp(const char *a, const char *b, size_t len) { return strncmp(a, b, len); }
static inline int init_version(const char *version, int struct_size) { return struct_size; }

typedef int (*reader)(void *, const char *chunk, int len);
static inline int read_with(reader r, void *data) { return r(data, (char[]){'o', 'k'}, 2); }
