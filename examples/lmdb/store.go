//go:build cgo

package main

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/treadle/treadle"
)

//go:generate go -C ../.. run ./cmd/treadle bind examples/lmdb/lmdb.bind

var errNotFound = &LmdbError{Code: NOTFOUND}

// A store is a database that any goroutine may use. LMDB ties a transaction to
// the OS thread that began it, so they all run on one.
type store struct {
	thread *treadle.Thread
	env    *Env
	dbi    Dbi
}

func open(dir string) (s *store, err error) {
	s = new(store)
	if s.thread, err = treadle.Start(treadle.Config{Name: "lmdb"}); err != nil {
		return nil, err
	}
	if s.env, err = EnvCreate(); err == nil {
		err = EnvOpen(s.env, dir, 0, 0o644)
	}
	if err == nil {
		err = s.transact(0, func(txn *Txn) (err error) {
			s.dbi, err = DbiOpen(txn, nil, 0) // NULL is the unnamed database.
			return err
		})
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *store) close() error {
	return errors.Join(s.thread.Do(func() { EnvClose(s.env) }), s.thread.Close())
}

// transact runs f in a transaction, which it commits only if f succeeds.
func (s *store) transact(flags uint32, f func(*Txn) error) (err error) {
	stopped := s.thread.Do(func() {
		var txn *Txn
		if txn, err = TxnBegin(s.env, nil, flags); err != nil {
			return
		}
		committing := false
		defer func() {
			if !committing {
				TxnAbort(txn)
			}
		}()
		if err = f(txn); err == nil {
			committing, err = true, TxnCommit(txn)
		}
	})
	return cmp.Or(stopped, err)
}

// scan calls f for each key that starts with prefix, in order.
func (s *store) scan(txn *Txn, prefix []byte, f func(key, value []byte)) error {
	cursor, err := CursorOpen(txn, s.dbi)
	if err != nil {
		return err
	}
	defer CursorClose(cursor)
	key, value := prefix, []byte(nil)
	for err = CursorGet(cursor, &key, &value, SET_RANGE); err == nil && bytes.HasPrefix(key, prefix); err = CursorGet(cursor, &key, &value, NEXT) {
		f(key, value)
	}
	if errors.Is(err, errNotFound) {
		return nil
	}
	return err
}
