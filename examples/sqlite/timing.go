//go:build cgo

package main

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/treadle/treadle/internal/timing"
)

// scanners are the ways to bring every row to Go over a conn. The first is the baseline.
var scanners = []struct {
	name string
	scan func(*Stmt, func(*row))
}{
	{"cgo per column", scanCgo},
	{"Treadle, Batch per row", scanBatch},
	{"Treadle, Leaf per column", scanLeaf},
	{"hand-written C per row", scanCustom},
}

// timeScans compares the ways to scan the table, and checks every scan against go-sqlite3's.
func (d *demo) timeScans(ctx context.Context) error {
	var want digest
	if err := d.peer.scan(want.add); err != nil {
		return err
	}
	var variants []timing.Variant
	add := func(name string, scan func(*digest) error) {
		variants = append(variants, timing.Variant{Name: name, Trial: func() ([]time.Duration, error) {
			var got digest
			runtime.GC() // so that none pays for another's garbage
			start := time.Now()
			err := scan(&got)
			if err == nil && got != want {
				err = errors.New("the rows differ from go-sqlite3's")
			}
			return []time.Duration{time.Since(start) / time.Duration(d.rows)}, err
		}})
	}
	for _, s := range scanners {
		add(s.name, func(sum *digest) error {
			return d.conn.with(ctx, scanSQL, func(stmt *Stmt) error { s.scan(stmt, sum.add); return nil })
		})
	}
	add("go-sqlite3", func(sum *digest) error { return d.peer.scan(sum.add) })
	add("all in C", func(sum *digest) error {
		return d.conn.with(ctx, scanSQL, func(stmt *Stmt) error { *sum = digestInC(stmt); return nil })
	})
	return timing.Compare(d.out, d.rounds, []string{"a row of 8 columns"}, variants...)
}
