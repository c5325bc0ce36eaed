package bench

import (
	"fmt"
	"slices"
	"strings"

	"github.com/treadle/treadle/cmd/treadle/internal/page"
	"github.com/treadle/treadle/cpu"
)

// Page returns the report with its plots. command is what was run.
func (r *Report) Page(command string) *page.Page {
	p := page.New("Treadle benchmarks")
	p.Table(nil, r.describe(command))
	for _, remark := range r.Remarks() {
		p.Note(remark)
	}
	if studies := r.studies(); len(studies) > 1 {
		var rows [][]string
		for _, res := range studies {
			f, _ := res.conclusion()
			rows = append(rows, []string{res.Experiment.Name, string(f.Verdict), f.Text})
		}
		p.Heading("Conclusions")
		p.Table([]string{"EXPERIMENT", "VERDICT", "FINDING"}, rows)
	}
	if rows := r.document().Results; len(rows) > 0 {
		plotRows(p, rows)
	}
	for _, res := range r.studies() {
		res.addTo(p)
	}
	return p
}

func (r *Report) describe(command string) [][]string {
	m := r.Machine
	cpus := fmt.Sprintf("%d, GOMAXPROCS %d", m.CPUs, m.Procs)
	if t, err := cpu.Discover(); err == nil && len(t.Cores) > 0 {
		cpus += fmt.Sprintf("; cores %d, packages %d, NUMA nodes %d", len(t.Cores), len(t.Packages), len(t.Nodes))
	}
	return slices.DeleteFunc([][]string{
		{"Command", command},
		{"Processor", m.Model},
		{"CPUs", cpus},
		{"Go", fmt.Sprintf("%s %s/%s", m.Go, m.OS, m.Arch)},
		{"Noise", fmt.Sprintf("other work took %s of the CPUs' time; their speed varied by %s, and the rounds by %s",
			percent(r.Noise.Lost), percent(r.Noise.Drift), percent(r.Noise.Scatter))},
	}, func(row []string) bool { return row[1] == "" })
}

func (r *Result) addTo(p *page.Page) {
	s := r.Experiment
	p.Heading(s.Name + ": " + s.asks)
	p.Text("After " + s.source + ".")
	conclusion, rest := r.conclusion()
	p.Note("Conclusion: " + conclusion.String() + ".")
	var findings, key [][]string
	for _, f := range rest {
		findings = append(findings, []string{string(f.Verdict), f.Text})
	}
	p.Table(nil, findings)
	for _, v := range s.variants {
		key = append(key, []string{v.name, v.about})
	}
	p.Table([]string{"VARIANT", "WHAT IT IS"}, key)
	s.plot(p, r)
	p.Code(r.table()) // As a table of the page's own, it would be too wide.
	p.Text(r.method() + " " + strings.Join(r.Notes, " "))
}
