package bench

import (
	"errors"
	"runtime"

	"github.com/treadle/treadle/handle"
)

func handleRows() []*Experiment {
	const op = "create, look up and delete a handle"
	life := sides{baseline: stdLives, treadle: tableLives}
	return group("handle/", stdDesignName, []row{
		{name: "table", op: op, work: life, workers: goroutines(1), byDefault: true},
		{name: "parallel", op: op + ", on {workers} goroutines", work: life, workers: goroutines(runtime.GOMAXPROCS(0))},
		{name: "new-table", op: "a new table for {size} handles", size: usually("handles", 1_000_000, 4), work: both(newTables,
			func() design { return new(stdDesign) }, func() design { return new(tableDesign) })},
	})
}

var errWrongValue = errors.New("a handle did not give back its value")

const livesInBatch = 1000

// stdLives and tableLives call their designs directly, since an indirect call would be
// a good part of what they measure.
func stdLives(t *trial) error {
	d, v := new(stdDesign), new(int)
	return lives(t, func(int) error {
		for range livesInBatch {
			h := d.create(v)
			if d.lookUp(h) != v {
				return errWrongValue
			}
			d.remove(h)
		}
		return nil
	})
}

func tableLives(t *trial) error {
	table, v := new(handle.Table[int]), new(int)
	return lives(t, func(int) error {
		for range livesInBatch {
			h := table.New(v)
			if got, _ := table.Get(h); got != v {
				return errWrongValue
			}
			table.Delete(h)
		}
		return nil
	})
}

func lives(t *trial, batch job) error {
	return t.warm(func(t *trial) error { return t.repeatTogether(livesInBatch, batch) })
}

// newTables makes a table for a few handles, over and over, as a server may for each connection.
func newTables(newTable func() design) workload {
	return func(t *trial) error {
		values, handles, batch := make([]int, t.Size), make([]uintptr, t.Size), max(1, livesInBatch/t.Size)
		return t.warmAndRepeat(batch, func() error {
			for range batch {
				if !cycle(newTable(), values, handles) {
					return errWrongValue
				}
			}
			return nil
		})
	}
}
