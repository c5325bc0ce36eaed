//go:build cgo

package main

import (
	"errors"
	"maps"
	"strings"
	"sync"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTransactions(t *testing.T) {
	dir := t.TempDir()
	s, err := open(dir)
	must(t, err)
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() {
			if err := s.add("to", "be", "or", "not", "to", "be", "a\x00b"); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()

	// LMDB takes no key this long, so "lost" is rolled back.
	failure, ok := errors.AsType[*LmdbError](s.add("lost", strings.Repeat("x", 1000)))
	if !ok || !strings.HasPrefix(failure.Message, "MDB_BAD_VALSIZE") {
		t.Errorf("for a long key, got %v", failure)
	}
	err = s.transact(0, func(txn *Txn) error { return Put(txn, s.dbi, []byte(wordPrefix+"to"), nil, NOOVERWRITE) })
	if !errors.Is(err, &LmdbError{Code: KEYEXIST}) || errors.Is(err, errNotFound) {
		t.Errorf("for a key that exists, got %v", err)
	}
	must(t, s.close())

	s, err = open(dir)
	must(t, err)
	got, err := s.counts()
	must(t, errors.Join(err, s.close()))
	if want := map[string]uint64{"to": 40, "be": 40, "or": 20, "not": 20, "a\x00b": 20}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMissingDirectory(t *testing.T) {
	if _, err := open(t.TempDir() + "/absent"); err == nil || err.Error() != "mdb_env_open: No such file or directory" {
		t.Errorf("got %v", err)
	}
}
