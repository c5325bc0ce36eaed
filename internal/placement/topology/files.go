package topology

import (
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/treadle/treadle/internal/placement/cpuset"
)

// files reads the small text files of /sys and /proc.
type files struct{ root fs.FS }

// maxFile is the most bytes that are read from one file. Fewer would refuse the mount
// table of a crowded host, and more would let a damaged copy take more memory.
const maxFile = 16 << 20

// expect checks what kind of file a name is before it is opened, since in a copy
// it may be a FIFO or a device, which would block.
func (f files) expect(name string, kind fs.FileMode) error {
	// Where an FS has no Stat, as after fs.Sub, fs.Stat opens the file.
	info, err := fs.Lstat(f.root, name)
	if err == nil && info.Mode().Type() == fs.ModeSymlink {
		info, err = fs.Stat(f.root, name)
	}
	if err == nil && info.Mode().Type() != kind {
		err = fmt.Errorf("%s is the wrong kind of file: %v", name, info.Mode())
	}
	return err
}

func (f files) text(name string) (string, error) {
	if err := f.expect(name, 0); err != nil {
		return "", err
	}
	file, err := f.root.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if len(data) > maxFile {
		return "", fmt.Errorf("%s is longer than %d bytes", name, maxFile)
	}
	return strings.Trim(string(data), " \t\r\n\x00"), err
}

func (f files) number(name string) (int, error) {
	text, err := f.text(name)
	if err != nil {
		return 0, err
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, fmt.Errorf("%s holds %.20q, not a number", name, text)
	}
	return n, nil
}

// set reads the first of the named files in dir that names a CPU. Kernels of
// different ages name them differently, some have only masks, and some leave the
// list empty beside a good mask. It fails only if none holds even an empty set.
func (f files) set(dir string, names ...string) (cpuset.Set, error) {
	var cause error
	empty := false
	for _, name := range names {
		parse := cpuset.ParseMask
		if strings.HasSuffix(name, "list") || slices.Contains([]string{"online", "present", "cpus"}, name) {
			parse = cpuset.Parse
		}
		text, err := f.text(dir + name)
		if err == nil {
			s, err := parse(text)
			switch {
			case err != nil:
				cause = fmt.Errorf("%s%s: %w", dir, name, err)
			case s != cpuset.Empty:
				return s, nil
			default:
				empty = true
			}
		} else if cause == nil {
			cause = err
		}
	}
	if empty {
		return cpuset.Empty, nil
	}
	return cpuset.Empty, cause
}

// fields returns the value of each "key: value" line of a file.
func (f files) fields(name, key string) []string {
	text, _ := f.text(name)
	var values []string
	for line := range strings.Lines(text) {
		if k, v, _ := strings.Cut(line, ":"); strings.TrimSpace(k) == key {
			values = append(values, strings.TrimSpace(v))
		}
	}
	return values
}

// numbered returns each n for which dir has an entry named prefix+n.
func (f files) numbered(dir, prefix string) []int {
	if f.expect(dir, fs.ModeDir) != nil {
		return nil
	}
	entries, _ := fs.ReadDir(f.root, dir)
	var ns []int
	for _, e := range entries {
		if digits, ok := strings.CutPrefix(e.Name(), prefix); ok {
			if n, ok := index(digits); ok {
				ns = append(ns, n)
			}
		}
	}
	slices.Sort(ns)
	return ns
}

// index reads a number that could be a CPU's, as the kernel writes it.
func index(digits string) (int, bool) {
	n, err := strconv.Atoi(digits)
	return n, err == nil && n >= 0 && n < cpuset.Limit && strconv.Itoa(n) == digits
}
