package change

import (
	"strings"
	"testing"
)

const lockChan = "lock(&c.lock)"

const patchable = `package p

type t struct {
	a int
}

func f(n int) int {
	// lock(&c.lock) in a comment is not a statement.
	lock(&c.lock)
	unlock(&c.lock)
	if n > 0 {
		return n
	}
	return n
}

func (r *t) f() {
}
`

func TestEditsKeepEveryLine(t *testing.T) {
	got, err := Apply("go1.27", patchable, []Edit{
		After("f", lockChan, "two()"), Before("f", lockChan, "one()"),
		Field("t", "b int"), Wrap("f", "(n int) int", "return g(n)", "old"), Only(lockChan, "f"),
		Unless("f", "if n > 0 {", "c", "three()"), InOrder("f", lockChan, "return n", "return n"),
		First("t.f", "()", "four()"), Wrap("t.f", "()", "r.old()", "old"),
	})
	want := strings.NewReplacer(
		"\tlock(&c.lock)\n", "\tone(); lock(&c.lock); two()\n",
		"a int\n}", "a int\nb int; }",
		"func f(n int) int {", "func f(n int) int { return g(n) }; func old(n int) int {",
		"if n > 0 {\n\t\treturn n\n\t}", "if c { three() } else { if n > 0 {\n\t\treturn n\n\t} }",
		"func (r *t) f() {", "func (r *t) f() { r.old() }; func (r *t) old() { four();",
	).Replace(patchable)
	if err != nil || got != want {
		t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
	}
}

func TestEditsSayWhatIsMissing(t *testing.T) {
	for want, p := range map[string]Edit{
		"no func g":        Before("g", lockChan, "x()"),
		"0 times":          Before("f", "lock(&d.lock)", "x()"),
		"2 times":          After("f", "return n", "x()"),
		"no struct type u": Field("u", "b int"),
		"signature":        Wrap("f", "(n int32) int", "return 0", "old"),
		"no func u.f":      First("u.f", "()", "x()"),
		"where it was":     InOrder("f", "if n > 0 {", lockChan),
		"which is new":     Only(lockChan, "g"),
	} {
		if _, err := Apply("go1.27", patchable, []Edit{p}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestEditsOfOneStatementNest(t *testing.T) {
	got, err := Apply("go1.27", patchable, []Edit{
		After("f", lockChan, "after()"), If("f", lockChan, "c", "inside()"), Before("f", lockChan, "before()"),
		Since("go1.27", After("f", lockChan, "now()")), Since("go1.28", After("g", "later()", "")), Until("go1.27", After("g", "earlier()", "")),
	})
	if want := "\tbefore(); if c { inside(); lock(&c.lock) }; after(); now()\n"; err != nil || !strings.Contains(got, want) {
		t.Errorf("got %v and\n%s", err, got)
	}
}

func TestEditsInsideAStruct(t *testing.T) {
	got, err := Apply("go1.27", "package p\ntype t struct {\n\ta [8 - n]int // a\n\tc int\n}\n", []Edit{Raise("t", "8", "2"), FieldAfter("t", "a", "b int")})
	if want := "\ta [8 + 2 - n]int; b int // a\n"; err != nil || !strings.Contains(got, want) {
		t.Errorf("got %v and\n%s", err, got)
	}
}
