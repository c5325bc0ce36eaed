package bind

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// ownIncludes follow the input's directives, so that its feature macros apply to them.
var ownIncludes = func() []source {
	lines := []source{{}}
	for _, header := range strings.Fields("errno.h stddef.h stdint.h stdlib.h string.h sys/types.h") {
		lines = append(lines, source{text: "#include <" + header + ">"})
	}
	return append(lines, source{text: `#pragma GCC diagnostic ignored "-Wdeprecated-declarations"`})
}()

// cHelpers holds the C that shims share, by the name that a shim calls.
var cHelpers = map[string]string{
	// This lends C a NUL-terminated copy of a Go string, on the stack if it is short.
	"treadle_terminate": `
static inline char *treadle_terminate(char *buf, size_t size, const char *s, size_t n) {
	if (n >= size && !(buf = malloc(n + 1))) abort();
	if (n > 0) memcpy(buf, s, n);
	buf[n] = 0;
	return buf;
}`,
	// This copies a result at once, on the thread that made the call: the next
	// call on that thread, or in that batch, may overwrite it.
	"treadle_keep": `
struct treadle_text {
	size_t n;
	char *heap;   // the copy, if it is too long for buf
	char **owner; // if set, it holds the copy instead, and Go's collector frees it
	char buf[104];
};

static inline void treadle_keep(struct treadle_text *t, const void *p, long long n, size_t size) {
	char *to = t->buf, **heap = t->owner ? t->owner : &t->heap;
	t->n = p && n > 0 ? (size_t)n * size : 0;
	if (t->n > sizeof t->buf && !(to = *heap = realloc(*heap, t->n))) abort();
	if (t->n > 0) memcpy(to, p, t->n);
}`,
	// This copies an argument that C keeps and later frees, or the message of an error.
	"treadle_copy": `
static inline void *treadle_copy(const void *p, size_t n) {
	char *copy = malloc(n + 1);
	if (!copy) abort();
	if (n > 0) memcpy(copy, p, n);
	copy[n] = 0;
	return copy;
}`,
}

// goHelpers holds the Go that wrappers share. In it, $name is this file's copy of a helper.
var goHelpers = map[string]string{
	"slice": `
func $slice[T any](t *C.struct_treadle_text) []T {
	from := &t.buf[0]
	switch {
	case int(t.n) <= len(t.buf):
	case t.owner != nil:
		from = *t.owner
	default:
		from = t.heap
	}
	result := append([]T(nil), unsafe.Slice((*T)(unsafe.Pointer(from)), uintptr(t.n)/unsafe.Sizeof(*new(T)))...)
	if runtime.KeepAlive(t.owner); t.heap != nil {
		C.free(unsafe.Pointer(t.heap))
	}
	return result
}`,
	"text": `
func $text(t *C.struct_treadle_text) string {
	if int(t.n) <= len(t.buf) {
		return string(unsafe.Slice((*byte)(unsafe.Pointer(&t.buf)), t.n))
	}
	return unsafe.String(&$slice[byte](t)[0], t.n)
}`,
	"nullable": `
func $nullable(isSet C._Bool, s string) *string {
	if !isSet {
		return nil
	}
	set := s
	return &set
}`,
	// The address stays an integer unless it has elements: it may be just past a Go object.
	"view": `
func $view[T any](at C.uintptr_t, n int) []T {
	if at == 0 || n <= 0 {
		return nil
	}
	return unsafe.Slice(*(**T)(unsafe.Pointer(&at)), n)
}`,
	"take": `
func $take[T any](given []T, at C.uintptr_t, n int) []T {
	if uintptr(at) == uintptr(unsafe.Pointer(unsafe.SliceData(given))) {
		return given[:max(0, min(n, len(given)))]
	}
	elements := $view[T](at, n)
	if elements == nil {
		return nil
	}
	result := make([]T, len(elements))
	copy(result, elements)
	return result
}`,
	"strings": `
func $strings(p **C.char) []string {
	n := 0
	for p != nil && unsafe.Slice(p, n+1)[n] != nil {
		n++
	}
	list := make([]string, n)
	for i, s := range unsafe.Slice(p, n) {
		list[i] = C.GoString(s)
	}
	return list
}`,
	"error": `
func $error(function string, code int, message C.uintptr_t) error {
	text := *(**C.char)(unsafe.Pointer(&message))
	err := &$Error{function, code, C.GoString(text)}
	C.free(unsafe.Pointer(text))
	return err
}

// A $Error is a failure that the C library reported.
type $Error struct {
	Func    string // the C function
	Code    int    // its result, if that is an integer
	Message string // the library's own
}

func (e *$Error) Error() string { return e.Func + ": " + e.Message }

// Is reports whether target is a *$Error with the same code.
func (e *$Error) Is(target error) bool {
	t, ok := target.(*$Error)
	return ok && t != nil && t.Code == e.Code
}`,
	// This spares each offloaded call an allocation: a worker needs its argument on the heap.
	"offload": `
func $offload[A any](ctx context.Context, workers *ccall.Workers, f ccall.Func, spare *sync.Pool, args *A) error {
	heap, ok := spare.Get().(*A)
	if !ok {
		heap = new(A)
	}
	*heap = *args
	err := ccall.Offload(ctx, workers, f, heap)
	*args, *heap = *heap, *new(A)
	spare.Put(heap)
	return err
}`,
	"pinned": `
// A Pinner must stay reachable, even if its caller never means to release it.
var $pinned handle.Table[runtime.Pinner]`,
}

var helperName = regexp.MustCompile(`\$\w+`)

// helper names this file's copy of a helper, and sees that it is written. The package may have other such files.
func (w *goWriter) helper(name string) string {
	if name == "Error" {
		return w.errorType.goName
	}
	if _, ok := w.helpers[name]; !ok {
		w.helpers[name] = "" // It mentions itself.
		w.helpers[name] = helperName.ReplaceAllStringFunc(goHelpers[name], func(s string) string { return w.helper(s[1:]) })
	}
	return "_treadle_" + name + "_" + plain(w.name, "")
}

// helperLines returns those of cHelpers that the lines so far call.
func (w *cWriter) helperLines() []source {
	var all cWriter
	for _, name := range slices.Sorted(maps.Keys(cHelpers)) {
		if slices.ContainsFunc(w.lines, func(s source) bool { return strings.Contains(s.text, name+"(") }) {
			all.printf("%s", cHelpers[name])
		}
	}
	return all.lines
}
