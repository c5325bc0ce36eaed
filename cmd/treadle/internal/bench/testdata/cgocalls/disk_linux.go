package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"syscall"
)

// disk reads blocks of a file, past the kernel's cache, from many goroutines.
func init() {
	works["disk"] = func() func(int) {
		const block, blocks = 4096, 2048
		f, err := os.CreateTemp("", "")
		check(err == nil)
		defer os.Remove(f.Name())
		_, err = f.Write(make([]byte, block*blocks))
		check(err == nil && f.Sync() == nil)
		if f, err = os.OpenFile(f.Name(), os.O_RDONLY|syscall.O_DIRECT, 0); err != nil {
			fmt.Println("unsupported", err)
			os.Exit(0)
		}
		buffers := sync.Pool{New: func() any { return new([block]byte) }} // The allocator aligns these.
		return func(n int) {
			share(number(4), n, func() {
				b := buffers.Get().(*[block]byte)
				_, err := f.ReadAt(b[:], block*rand.N(int64(blocks)))
				check(err == nil)
				buffers.Put(b)
			})
		}
	}
}
