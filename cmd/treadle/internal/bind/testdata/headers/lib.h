// A library whose header is as awkward as real ones are.
#pragma once
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/time.h>
#include "inner.h"

#define EXPORT(type) extern __attribute__((visibility("default"))) type
#define PROTO(list) list
#define FAR
#define NAMED(name) lib_##name

#define LIB_OPEN NAMED(
#define LIB_ANSWER (6 * 7)
#define LIB_NEGATIVE (-LIB_ANSWER)
#define LIB_HUGE 0xffffffffffffffffULL
#define LIB_LETTER 'x'
#define LIB_VERSION "1." "2"
#define LIB_TINY 1.25e-9
#define LIB_THIRD (1.0f / 3)
#define LIB_WHOLE 2.0
#define LIB_SIZE sizeof(lib_point)
#define LIB_MARK ((void *)-1)
#define LIB_LOW ((void *)1)
#define LIB_ORIGIN { 0, 0 }
#define LIB_PAIR 1, 2
#define LIB_NOW lib_add(1, 2)
#define LIB_TYPE unsigned long
#define lib_twice(x) (2 * (x))

typedef unsigned long lib_count;
typedef unsigned char lib_byte;
typedef lib_byte lib_id[4];
typedef const char *lib_name;
typedef enum { RED, GREEN = 5, BLUE } lib_color;
enum lib_flag { FLAG_TOP = 0x80000000u };
typedef struct { int x, y; } lib_point;
typedef struct lib_node { struct lib_node *next; lib_point at[2]; const char *label; } lib_node;
typedef struct { unsigned low : 4, high : 4; } lib_bits;
typedef struct __attribute__((packed)) { int a; char b; } lib_packed;
typedef struct __attribute__((aligned(16))) { float v[4]; } lib_vector;
typedef struct { long double x; } lib_wide;
typedef union { int i; float f; } lib_word;
typedef struct { int n; } *lib_ref;
struct lib_stat { int size; };
typedef int lib_visitor(void *context, int value);

EXPORT(int) lib_add PROTO((int a, int b));
EXPORT(lib_count) (lib_sum) PROTO((const lib_byte FAR *bytes, lib_count n));
EXPORT(int) NAMED(negate)(int);
EXPORT(size_t)
lib_length(const char *text);
int lib_first(void), lib_second(void);
int lib_renamed_v2(int x);
#define lib_renamed lib_renamed_v2
extern int (*lib_loaded)(int);
int (*lib_adder(void))(int, int);
__attribute__((deprecated("old"))) int lib_old(void);

lib_color lib_next(lib_color c);
enum lib_flag lib_same_flag(enum lib_flag f);
lib_point lib_swap(lib_point p);
int lib_walk(const lib_node *node);
int lib_stat(struct lib_stat *out);
int lib_peek(struct timeval *t);
lib_word lib_word_of(int i);
int lib_int_of(lib_word w);
lib_ref lib_ref_new(void);
int lib_ref_n(lib_ref r);
lib_name lib_name_of(int i);
const char *lib_greeting(void), *lib_word_for(int);
void lib_pair(int both[2]);
void lib_make_id(lib_id id);
int lib_corner(int (*rows)[3]);
int lib_is_wide(lib_wide *w);
int lib_visit(lib_visitor *visit, void *context);
int lib_is_mark(void *p);

// These have no Go form.
int lib_printf(const char *format, ...);
int lib_vprintf(const char *format, va_list args);
long double lib_precise(void);
int lib_take_bits(lib_bits b);
int lib_take_packed(lib_packed p);
int lib_take_vector(lib_vector v);
