package bind

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// commonTypes starts the header of each table here.
const commonTypes = `#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#define FAR
#define LEN 4
#define EXPORT(type) type
typedef char gchar, *gstr; typedef const char *label; typedef unsigned GLenum; typedef unsigned char id[16];
typedef void CURL, plain_void, GLvoid, OLD; typedef void *context;
typedef int length, callback, kept, optional, string, nullable, visitor(void *, int);
typedef struct _Win Window; typedef struct lua_State lua_State; typedef struct s *sp;
typedef struct node node; struct node { node *next; };
typedef enum e { A = 1 << 2, B = 'b' } e_t; typedef long wide;
struct view { gchar *p; }; typedef struct { void *p; size_t n; } val; typedef struct { void *p; size_t n, pos; } cursor;
struct bits { int a : 1; }; struct clash { int a_b, aB; }; struct __attribute__((packed)) odd { int a; char b; };
`

var (
	nameF  = regexp.MustCompile(`\b[fF]\b`)
	inWant = regexp.MustCompile(`F(\(|Call)`)
)

// numbered gives the function f of case i a name of its own.
func numbered(text string, i int) string { return nameF.ReplaceAllString(text, fmt.Sprint("${0}", i)) }

// A form case declares f in C, binds it with a line, and expects some text.
type formCase struct{ c, line, want string }

// bindAll binds all of the cases in one run, since each run takes the compiler a while.
func bindAll(t *testing.T, cases []formCase, more ...string) (code string, o Options, said string) {
	t.Helper()
	header, lines := commonTypes, []string{}
	for i, c := range cases {
		header, lines = header+numbered(c.c, i)+";\n", append(lines, numbered(c.line, i))
	}
	o, stderr := withHeader(t, header, append(lines, more...)...)
	return mustRun(t, o), o, stderr.String()
}

func TestForms(t *testing.T) {
	cases := []formCase{
		{"int f()", "leaf int f()", "func F() int32 {"},
		{"unsigned f(long long, short)", "leaf, batch unsigned f(long long, short int);", "func AddF(batch *ccall.Batch, arg1 int64, arg2 int16) *FCall {"},
		{"void f(const char *)", "offload void f(char const *s)", "func OffloadF(ctx context.Context, workers *ccall.Workers, s string) (err error) {"},
		{"int f(int *)", "leaf errno(-1) int f(int fds[2]);", "func F(fds *[2]int32) (result int32, err error) {"},
		{"int f(int *)", "leaf int f(int v[LEN]);", "func F(v *[4]int32) int32 {"},
		{"int f(char *const *)", "leaf int f(char *const argv[]);", "func F(argv **byte) int32 {"},
		{"int f(const char *, const void *, int, int)", "leaf int f(raw const char s[n], string const void t[m], int n, int m)", "func F(s []byte, t string) int32 {"},
		{"void f(int, int, int, int, int, int)", "leaf void f(int type, int len, int __len, int args, int C, int unix)", "func F(type_ int32, len_ int32, len__ int32, args_ int32, C_ int32, unix int32) {"},
		{"const char *f(const char *, int)", "leaf string const char *f(const char s[n], int n)", "func F(s string) string {"},
		{"const char *f(const char *, int)", "leaf raw const char *f(const char s[n], int n)", "func F(s string) *byte {"},
		{"const char *f(char *, int)", "leaf const char *f(char dst[n], int n)", "func F(dst []byte) string {"},
		{"void f(int, int, int, int)", "leaf void f(int out, int raw, int as, int in)", "func F(out int32, raw int32, as int32, in int32) {"},
		{"_Bool f(_Bool)", "cgo bool f(const bool b)", "func F(b bool) bool {"},
		{"void f(unsigned char *, int *)", "cgo void f(out unsigned char sum[16], out int one[1])", "func F() (sum [16]byte, one int32) {"},
		{"void f(const id, id)", "cgo void f(const id a, out id b)", "func F(a *[16]byte) (b [16]byte) {"},
		{"const int *f(size_t *)", "cgo length(n) const int *f(out size_t *n)", "func F() []int32 {"},
		{"void f(const char *)", "offload void f(kept const char *release)", "release_ string) (release func(), err error) {"},
		{"void f(int (*)(const char *, int, void *), void *)", "cgo void f(callback(p) int (*g)(const char s[n], int n, void *), void *p)", "func F(g func(s string) int32) {"},
		{"void f(visitor, context)", "cgo void f(callback(p) visitor g, context p)", "func F(g func(arg2 int32) int32) {"},
		{"void f(CURL *, void (*)(CURL *))", "cgo void f(CURL *c, kept callback(c) void (*g)(CURL *))", "func F(c *CURL, g func(arg1 *CURL)) (release func()) {"},
		{"void f(visitor, context)", "cgo void f(kept callback(p) visitor g, context p)", "func F(g func(arg2 int32) int32) (release func()) {"},
		{"const char *f(size_t *len)", "cgo f", "func F(len_ *uint) *byte {"},

		// Bind's words may still name types and parameters.
		{"length f(callback, kept, nullable, int)", "leaf length f(callback cb, kept k, nullable n, int optional)", "func F(cb int32, k int32, n int32, optional int32) int32 {"},
		{"optional f(string *)", "leaf optional f(out string *s)", "func F() (result int32, s int32) {"},

		// As headers have them.
		{"void (*f(int, void (*)(int)))(int)", "leaf void (*f(int n, void (*g)(int)))(int);", "func F(n int32, g unsafe.Pointer) unsafe.Pointer {"},
		{"const char *f(void)", "leaf DEPRECATED\nconst char *f(void);", "func F() string {"},
		{"void f(int (**)(int))", "leaf void f(int (**get)(int));", "func F(get *unsafe.Pointer) {"},
		{"char *f(int)", "leaf API char *\nf(int a)\n  G_GNUC_CONST;", "func F(a int32) *byte {"},
		{"void f(GLenum)", "leaf GLAPI void GLAPIENTRY f( GLenum mask );", "func F(mask uint32) {"},
		{"int f(lua_State *)", "leaf LUA_API int   (f) (lua_State *L);", "func F(L *LuaState) int32 {"},
		{"GLenum f(gchar *)", "leaf EXPORT(GLenum) (f) (gchar FAR *p);", "func F(p *byte) uint32 {"},
		{"size_t f(const char *)", "leaf extern size_t f (const char *__s)\n __THROW __attribute_pure__ __nonnull ((1));", "func F(s string) uint {"},
		{"ssize_t f(int, void *, size_t)", "leaf ssize_t f(int fd, void buf[restrict .count], size_t count);", "func F(fd int32, buf []byte) int {"},
		{"FILE *f(void)", `leaf __attribute__((deprecated("a; b)"))) FILE *f(void);`, "func F() *File {"},
		{"int f(int, void (*)(void *, int))", "leaf int f(\n  int a, /* first */\n  void(*)(void*,int) // second\n);", "func F(a int32, arg2 unsafe.Pointer) int32 {"},
		{"struct { int (*get)(int); } table;\n#define f (table.get)\n", "leaf int f(int n)", "func F(n int32) int32 {"},

		// Types.
		{"const gchar *f(gstr)", "leaf const gchar *f(gstr s)", "func F(s *byte) string {"},
		{"label f(label, label)", "leaf label f(label a, string label b)", "func F(a *byte, b string) *byte {"},
		{"CURL *f(GLvoid *, OLD *, context)", "leaf f", "func F(arg1 unsafe.Pointer, arg2 unsafe.Pointer, arg3 Context) *CURL {"},
		{"void f(struct _Win *)", "leaf void f(Window *w)", "func F(w *Window) {"},
		{"void f(sp)", "leaf void f(sp h)", "func F(h *S) {"},
		{"void f(node)", "leaf void f(node n)", "Next *Node\n"},
		{"int f(struct stat *)", "leaf int f(out struct stat *info)", "func F() (result int32, info Info) {"},
		{"e_t f(enum e)", "leaf e_t f(enum e)", "func F(arg1 int32) int32 {"},
		{"wide f(void)", "leaf wide f()", "func F() int64 {"},
		{"void f(val *, const val *, val, val *)", "cgo void f(val *a, const val *b, val c, raw val *d)", "func F(a *[]byte, b []byte, c []byte, d *Val) {"},
	}
	code, _, _ := bindAll(t, cases, "typedef void OLD;", "typedef long long wide;", "struct stat as Info", "type FILE as File",
		"extern type lua_State", "typedef enum e { ... } e_t;", "slice val p[n]", "prefix gl", "leaf int abs(int) as magnitude")
	for i, c := range cases {
		if want := inWant.ReplaceAllString(c.want, fmt.Sprint("F", i, "$1")); !strings.Contains(code, want) {
			t.Errorf("%q: no %q, but %q", c.line, want, regexp.MustCompile(fmt.Sprintf(`func \w*F%d\(.*`, i)).FindAllString(code, -1))
		}
	}
	for text, want := range map[string]bool{"type GLenum = uint32\n": true, "type Sp = *S\n": true, "type LuaState": false, "func magnitude(": true} {
		if strings.Contains(code, text) != want {
			t.Errorf("%q in the output: want %v", text, want)
		}
	}
}

func TestPrefixes(t *testing.T) {
	o, _ := withHeader(t, "void gl2(void), glFlush(void);", "prefix gl", "cgo *")
	if code := mustRun(t, o); !strings.Contains(code, "func Flush() {") || !strings.Contains(code, "func Gl2() {") {
		t.Errorf("got\n%s", code)
	}
}

func TestStringCopyOutlivesTheCallIfItMayBeHandedBack(t *testing.T) {
	const heap, stack = "make([]byte", "unsafe.StringData"
	var cases []formCase
	for c, want := range map[string]string{
		"char *f(const char *s)":                       heap,
		"signed char *f(const char *s)":                heap,
		"gchar *f(const char *s)":                      heap,
		"gstr f(const char *s)":                        heap,
		"struct view f(const char *s)":                 heap,
		"void f(const char *s, gchar **end)":           heap,
		"void f(const char *, struct view *)":          heap,
		"int f(lua_State *L, const char *s, GLenum e)": stack,
		"sp f(const char *s, sp *other)":               stack,
		"CURL *f(const char *s)":                       stack,
	} {
		cases = append(cases, formCase{c, "leaf f", want})
	}
	code, _, _ := bindAll(t, cases)
	for i, c := range cases {
		if body := regexp.MustCompile(fmt.Sprintf(`(?s)\nfunc F%d\(.*?\n}`, i)).FindString(code); !strings.Contains(body, c.want) {
			t.Errorf("%s: no %s in%s", c.c, c.want, body)
		}
	}
}

func TestPrototypesThatCannotBeCut(t *testing.T) {
	wantFaults(t, commonTypes, []lineCase{
		{"leaf f(void);", "expected a type that the headers declare before f"},
		{"leaf API DWORD f(void);", "expected a type that the headers declare before f"},
		{"leaf int f;", "expected a result type, the function's name and its parameters"},
		{"leaf int f(void) { return 1; };", `unexpected "{"`},
		{"leaf int f(void) __THROW int g(void);", `unexpected "int"`},
		{"leaf int f(va_list ap);", "va_list has no Go type"},
		{"leaf int f(" + strings.Repeat("int, ", maxParams) + "int);", "more than 127 parameters"},
		{"struct { int a; };", "this struct needs a name"},
	})
}

func TestFormsThatMakeNoSense(t *testing.T) {
	wantFaults(t, commonTypes, []lineCase{
		{"leaf ofload int f(void);", "ofload"},
		{"leaf short long f(void);", "long"},
		{"leaf int f(nothing *p);", "nothing"},
		{"leaf long double f(void);", "long double has no Go type"},
		{"leaf int f(int a, int a);", "two parameters are named a"},
		{"leaf int f(void x);", "x cannot be void"},
		{"cgo free(free) int *f();", "free( ) is for a result that Go copies"},
		{"cgo length(n) int f(int n);", "length( ) needs a pointer result"},
		{"cgo length(n) char *f(int *n);", "the length n must be an integer or an out parameter"},
		{"cgo void f(free(free) char *s);", "free( ) is for a result or an out parameter"},
		{"cgo void f(out string int **s);", "s must be a pointer to a char *"},
		{"cgo void f(out int a[2000]);", "an out array may have 1024"},
		{"leaf int f(int a[n]);", "the length [n] is neither a number nor a parameter"},
		{"leaf int f(int a[n], int *n);", "the length n must be an integer"},
		{"leaf int f(int a[0]);", "an array's length must be a parameter, or from 1"},
		{"leaf int f(int a[2][2]);", "arrays of arrays"},
		{"leaf int f(out int a);", "out needs a pointer"},
		{"leaf int f(out char *name, size_t n);", "out would give C room for one char"},
		{"leaf int f(out int a[]);", "out needs a pointer"},
		{"leaf int f(out const int *a);", "out needs a pointer"},
		{"leaf int f(string int *a);", "string applies to a pointer to char or void"},
		{"leaf int f(string char s[n], int n);", "s must be const"},
		{"leaf const char *f(const char s[n], int n);", "the result may point into s, which has no NUL"},
		{"leaf const char *f(raw const char s[n], int n);", "the result may point into s"},
		{"leaf errno(-1) void f();", "errno(-1) needs a result"},
		{"leaf errno(NULL) int f();", "errno(NULL) needs a pointer"},
		{"cgo void f(struct bits b);", "Go has no bit-fields, and may drop them from a copy"},
		{"cgo void f(struct odd o[n], int n);", "Go cannot lay out struct odd"},
		{"struct bits { int a : 1; };", "Go has no bit-fields"},
		{"struct clash { int a_b, aB; };", "field aB has no Go form, or none of its own"},
		{"typedef int length;", ""},
		{"typedef long length;", "length is already declared on line"},
		{"typedef int kept as K;", "kept gets no Go type of its own"},
		{"cgo void f(nullable int *p);", "string applies to a pointer to char"},
		{"cgo void f(nullable raw const char *p);", "nullable is for a string"},
		{"cgo nullable raw const char *f();", "nullable is for a string"},
		{"cgo void f(out int *n = 0);", "n has a fixed value"},
		{"slice val p[n]", ""},
		{"slice cursor p[n]", "cursor must be a struct of just a pointer p and an integer n"},
		{"slice GLenum p[n]", "GLenum must be a struct"},
		{"cgo void f(in int *p);", "in is for a struct that a slice line names"},
		{"batch void f(out val *v);", "a later call in a batch could change the slice"},
	})
}

func TestLifetimesThatMakeNoSense(t *testing.T) {
	wantFaults(t, commonTypes, []lineCase{
		{"cgo void f(kept int n);", "kept is for a string, slice, pointer or callback"},
		{"cgo void f(kept(d) char *p, void (*d)(void *));", "kept(d) gives C a copy"},
		{"cgo void f(kept(d) const char *p, void (*d)(int));", "the release function d must be"},
		{"batch void f(kept const char *s);", "a batch may run many times or never"},
		{"leaf void f(callback(p) void (*g)(void *), void *p);", "a leaf must not call back"},
		{"cgo void f(callback(p) void *g, void *p);", "callback( ) needs a pointer to a function"},
		{"cgo void f(callback(q) void (*g)(void *), void *p);", "the callback's data q is not a parameter of f"},
		{"cgo void f(callback(p) void (*g)(void *), int p);", "the callback's data p must be"},
		{"cgo void f(callback(p) void (*g)(void *, void *), void *p);", "cannot tell how g gets p back"},
		{"cgo void f(callback(p) void (*g)(void *, ...), void *p);", "Go cannot read the arguments after the dots"},
		{"cgo void f(callback(p) void (*g)(void *, out int *n), void *p);", "do not apply to the parameters of g"},
		{"cgo void f(callback(p) void (*g)(void *), kept callback(p) void (*h)(void *), void *p);", "g and h share p"},
		{"cgo void f(sp s, callback(s) void (*g)(sp));", "write kept callback(s)"},
		{"offload void f(sp s, kept callback(s) void (*g)(sp));", "needs the mode cgo"},
		{"cgo void f(sp s, kept callback(set(s)) void (*g)(void *));", "or C that sets the data of one"},
		{"cgo void f(char *argv[NULL]);", "[NULL] is only for the parameters of a callback"},
		{"cgo void f(callback(p) void (*g)(void *, int *v[NULL]), void *p);", "[NULL] is for a list of strings"},
	})
}

func TestNamesThatClash(t *testing.T) {
	wantFaults(t, "", []lineCase{
		{"leaf int f();", ""},
		{"batch int f();", "f and f (line 2) would both be F in Go"},
		{"batch int x();", ""},
		{"leaf int add_x();", "add_x and x (line 4) would both be AddX in Go"},
		{"leaf int x_call();", "x_call and x (line 4) would both be XCall in Go"},
		{"leaf int g() as len;", "len is a reserved name"},
	})
}

func TestLinesThatSuitNoFunction(t *testing.T) {
	wantFaults(t, "void quiet(void);", []lineCase{
		{"cgo quiet", ""},
		{"error(result, 0) qu*", "this line suits no bound function by the name qu*"},
		{"noescape loud", "this line suits no bound function by the name loud"},
	})
}

func TestDoubts(t *testing.T) {
	cases := []formCase{
		{"void f(unsigned char *)", "leaf void f(out unsigned char *digest)", "only one unsigned char in digest"},
		{"void f(gchar *)", "leaf void f(out gchar *b)", "only one gchar in b"},
		{"void f(int, unsigned *)", "leaf void f(int n, out unsigned *names)", "only one unsigned int in names"},
		{"void f(unsigned char *)", "leaf void f(out uint8_t flag[1])", ""},
		{"void f(int, int *)", "leaf void f(int n, out int *status)", ""},
		{"int f(const char *, ...)", "leaf int f(const char *format, ...)", `passes nothing for "..."`},
		{"int f(const char *, ...)", "leaf int f(const char *format, ..., void)", ""},
		{"int f(const char *, ...)", "leaf int f(const char *format, ..., int x)", ""},
		{"void f(const char *, int, void (*)(void *))", "leaf void f(const char *s, int n, void (*d)(void *))", "suggests that C keeps"},
		{"void f(const void *, int, void (*)(void *))", "leaf void f(const void b[n], int n, void (*d)(void *p))", "suggests that C keeps"},
		{"void f(const char *, void *, void (*)(void *))", "leaf void f(const char *s, void *p, void (*d)(void *))", ""},
		{"void f(const char *, void (*)(void *))", "leaf void f(string const char *s, void (*d)(void *))", ""},
		{"void f(const char *, void (*)(void *))", "leaf void f(kept(d) const char *s, void (*d)(void *))", ""},
		{"const char *f(size_t *)", "leaf const char *f(out size_t *l)", "would end at its first NUL"},
		{"const char *f(int *)", "leaf const char *f(int *len)", "would end at its first NUL"},
		{"const char *f(int *)", "leaf const char *f(out int *errnum)", ""},
		{"const char *f(size_t *)", "leaf length(l) const char *f(out size_t *l)", ""},
		{"void f(const char *name)", "cgo f", "does C keep a string or slice after the call"},
		{"void f(val *v)", "cgo f", "does C keep a string or slice after the call"},
		{"void f_lent(const char *name), f_lent_too(const char *name, int mode)", "cgo f_lent*", ""},
		{"void f(const char *s, int len)", "cgo f", "write s[len]"},
		{"void f(const char *name, int name_len)", "cgo f", "write name[name_len]"},
		{"void f(const char *, size_t)", "cgo f", "parameter 2 looks like the length of parameter 1"},
		{"void f(const char *, int)", "cgo void f(const char *zSql, int nByte)", "write zSql[nByte]"},
		{"void f(void (*)(void *, const char *, int), void *)", "cgo void f(callback(p) void (*g)(void *, const char *s, int n), void *p)", "g may be given text with a length"},
	}
	_, o, said := bindAll(t, cases, "noescape f_lent*", "slice val p[n]")
	var lines []lineCase
	for _, c := range cases {
		lines = append(lines, lineCase{c.line, c.want})
	}
	// The first line is about the functions that no library has.
	wantMessages(t, o, strings.Split(said, "\n"), lines)

	lines = []lineCase{
		{"cgo text_new", "text_free may have to free the result"},
		{"cgo text_free", "C seems to take a string back"},
		{"cgo free(text_free) text_new as Copied", ""},
		{"cgo string version", ""},
	}
	o, stderr := withHeader(t, "const char *text_new(void), *version(void); void text_free(const char *);", linesOf(lines)...)
	mustRun(t, o)
	wantMessages(t, o, strings.Split(stderr.String(), "\n"), lines)
}
