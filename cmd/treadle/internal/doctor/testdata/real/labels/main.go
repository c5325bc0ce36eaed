// Labels writes and reads the extended attributes of files with pkg/xattr, on four goroutines.
package main

import (
	"fmt"
	"log"
	"os"
	"sync"

	"github.com/pkg/xattr"
)

func main() {
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			file, err := os.CreateTemp("", "labels")
			if err != nil {
				log.Fatal(err)
			}
			defer os.Remove(file.Name())
			for i := range 25_000 {
				if err = xattr.Set(file.Name(), "user.version", fmt.Append(nil, i)); err == nil {
					_, err = xattr.Get(file.Name(), "user.version")
				}
				if err != nil {
					log.Fatal(err)
				}
			}
		})
	}
	wg.Wait()
}
