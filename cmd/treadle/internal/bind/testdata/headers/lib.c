#include <string.h>
#include "lib.h"

int lib_add(int a, int b) { return a + b; }
lib_count lib_sum(const lib_byte *bytes, lib_count n) { return n ? bytes[0] + lib_sum(bytes + 1, n - 1) : 0; }
int lib_negate(int x) { return -x; }
size_t lib_length(const char *text) { return strlen(text); }
int lib_first(void) { return 1; }
int lib_second(void) { return 2; }
int lib_renamed_v2(int x) { return x + 2; }
int (*lib_loaded)(int) = lib_negate;
int (*lib_adder(void))(int, int) { return lib_add; }
lib_color lib_next(lib_color c) { return c + 1; }
enum lib_flag lib_same_flag(enum lib_flag f) { return f; }
lib_point lib_swap(lib_point p) { return (lib_point){p.y, p.x}; }
int lib_walk(const lib_node *node) { return node ? node->at[1].y + lib_walk(node->next) : 0; }
int lib_stat(struct lib_stat *out) { return out->size = 9; }
lib_word lib_word_of(int i) { return (lib_word){.i = i}; }
int lib_int_of(lib_word w) { return w.i; }
lib_ref lib_ref_new(void) { static int n = 7; return (lib_ref)&n; }
int lib_ref_n(lib_ref r) { return r->n; }
lib_name lib_name_of(int i) { return &"abc"[i]; }
const char *lib_greeting(void) { return "hello"; }
const char *lib_word_for(int n) { return n ? "some" : "none"; }
void lib_pair(int both[2]) { both[0] = 1, both[1] = 2; }
void lib_make_id(lib_id id) { memcpy(id, "\1\2\3\4", 4); }
int lib_corner(int (*rows)[3]) { return rows[1][2]; }
int lib_visit(lib_visitor *visit, void *context) { return visit(context, 20) + 1; }
int lib_is_mark(void *p) { return p == LIB_MARK; }
// lib_peek and lib_is_wide are left out, as a library's build options may do.
