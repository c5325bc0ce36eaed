package topology

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/treadle/treadle/internal/placement/cpuset"
)

// kindGap is the least step in speed between two kinds of core, as a ratio. Less would
// part cores of one kind, which are binned a few percent apart. More would merge kinds,
// which differ by a fifth or more.
const kindGap = 1.15

// readKinds sorts the CPUs into kinds, fastest first. Linux has no one file for
// it: CPUs differ in kind if their designs do, or if a gap parts their speeds.
func (r *reader) readKinds() {
	type core struct{ cpu, tier, design int }
	tiers, designs := r.tiers(), r.designs()
	var cores []core
	for cpu := range r.Online.All() {
		cores = append(cores, core{cpu, tiers[cpu], designs[cpu]})
	}
	order := func(a, b core) int { return cmp.Or(cmp.Compare(b.tier, a.tier), cmp.Compare(b.design, a.design)) }
	slices.SortFunc(cores, order)
	var kind []int
	for i, c := range cores {
		kind = append(kind, c.cpu)
		if i+1 == len(cores) || order(c, cores[i+1]) != 0 {
			r.Kinds, kind = append(r.Kinds, cpuset.Of(kind...)), nil
		}
	}
}

// tiers ranks the CPUs by the first measure of speed that tells any apart.
func (r *reader) tiers() map[int]int {
	for _, name := range []string{"cpu_capacity", "cpufreq/cpuinfo_max_freq", "acpi_cppc/highest_perf"} {
		speeds := r.each(name, strconv.Atoi)
		var levels []int
		for _, speed := range speeds {
			levels = append(levels, speed)
		}
		slices.Sort(levels)
		if levels = slices.Compact(levels); len(levels) < 2 {
			continue
		}
		tierOf := map[int]int{}
		for i, level := range levels[1:] {
			if tierOf[level] = tierOf[levels[i]]; float64(level) > kindGap*float64(levels[i]) {
				tierOf[level]++
			}
		}
		for cpu, speed := range speeds {
			speeds[cpu] = tierOf[speed]
		}
		return speeds
	}
	return nil
}

// designs gives CPUs of different microarchitectures different numbers.
func (r *reader) designs() map[int]int {
	// Arm's ID register holds the maker and the part, among revision numbers.
	designs := r.each("regs/identification/midr_el1", func(text string) (int, error) {
		midr, err := strconv.ParseUint(strings.TrimPrefix(text, "0x"), 16, 32)
		return int(midr>>24<<12 | midr>>4&0xfff), err
	})
	if designs != nil {
		return designs
	}
	// Intel's hybrids have one performance monitor for each design.
	designs = map[int]int{}
	for rank, monitor := range []string{"cpu_lowpower", "cpu_atom", "cpu_core"} {
		s, _ := r.set("sys/devices/"+monitor+"/", "cpus")
		for cpu := range s.All() {
			designs[cpu] = rank
		}
	}
	return designs
}

// each reads one file of every CPU. It returns nil unless all have it, and
// reports those that lack what others have.
func (r *reader) each(name string, parse func(string) (int, error)) map[int]int {
	values := map[int]int{}
	var known []int
	for cpu := range r.described.All() {
		text, _ := r.text(cpuFile(cpu, name))
		if n, err := parse(text); err == nil && n > 0 {
			values[cpu], known = n, append(known, cpu)
		}
	}
	if len(known) == r.Online.Len() {
		return values
	}
	if known != nil {
		r.missUnless(cpuset.Of(known...), name+", which tells kinds of core apart,", nil)
	}
	return nil
}
