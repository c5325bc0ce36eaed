package instrument

import (
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestRecordOfOptions(t *testing.T) {
	for args, want := range map[string]string{
		"":                                   "[]",
		"--tune|":                            "[]",
		"--adapt|--adapt=false":              "[]",
		"-adapt":                             "[treadle.adapt]",
		"--tune|-handoff|--tune=threads=4":   "[treadle.tune=-handoff treadle.tune=threads=4]",
		"--tune|'-Handoff; threads=4'\r\n":   "[treadle.tune=-handoff treadle.tune=threads=4]",
		"--tune|./cmd/server":                `--tune: "./cmd/server" is not understood`,
		"--tune|off\"); panic(\"":            "is not understood",
		"--adapt=vote":                       `--adapt takes true or false, not "vote"`,
		"--tune|threads=1000000000000000000": "is not understood",
	} {
		fs, _, _ := splitFlags(strings.Split(args, "|"))
		o, err := new(Builder).options(fs)
		got := fmt.Sprint(o.record(nil)[3:])
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", args, got, want)
		}
	}
}

func TestRecordKeepsTheUsersTags(t *testing.T) {
	const record = `treadle,treadle\.version=[\w.+-]+,treadle\.patch=[0-9a-f]{12}$`
	dir := tree(t, "go.mod", goMod, "main.go", hello)
	for _, c := range []struct {
		goflags string
		args    []string
		stock   bool
		want    string
	}{
		{want: "^" + record},
		{goflags: "-tags=a,b", want: "^a,b," + record},
		{goflags: "-tags=a", args: []string{"-tags", "b c"}, want: "^b,c," + record},
		{args: []string{"-tags=treadle.adapt,a"}, want: "^a," + record},
		{goflags: "-tags=a,treadle", stock: true, want: "^a$"},
	} {
		exe := filepath.Join(t.TempDir(), "a.exe")
		b := Builder{Dir: dir, Stock: c.stock, Env: []string{"GOFLAGS=" + os.Getenv("GOFLAGS") + " " + c.goflags}}
		if err := b.Build(t.Context(), append(c.args, "-o", exe)...); err != nil {
			t.Fatal(err)
		}
		if got := setting(t, exe, "-tags"); !regexp.MustCompile(c.want).MatchString(got) {
			t.Errorf("%+v: got the tags %s", c, got)
		}
	}
}

// setting returns one of an executable's build settings, or "mod" for its module and version.
func setting(t *testing.T, exe, key string) string {
	t.Helper()
	info, err := buildinfo.ReadFile(exe)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range info.Settings {
		if s.Key == key {
			return s.Value
		}
	}
	if key == "mod" {
		return info.Main.Path + "@" + info.Main.Version
	}
	return ""
}
