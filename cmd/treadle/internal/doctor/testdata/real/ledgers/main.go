// Ledgers commits small transactions for sixteen tenants at once, each to a bbolt file of its own.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"sync"

	bolt "go.etcd.io/bbolt"
)

func main() {
	dir := must(os.MkdirTemp("", "ledgers"))
	defer os.RemoveAll(dir)
	var wg sync.WaitGroup
	for tenant := range 16 {
		db := must(bolt.Open(filepath.Join(dir, fmt.Sprint(tenant)), 0o600, nil))
		wg.Go(func() {
			defer db.Close()
			for i := range 150 {
				must(0, db.Update(func(tx *bolt.Tx) error {
					entries := must(tx.CreateBucketIfNotExists([]byte("entries")))
					return entries.Put(fmt.Appendf(nil, "%08d", i), must(json.Marshal(map[string]int{"cents": i})))
				}))
			}
		})
	}
	wg.Wait()
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
