package bench

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// The modes of regex. Only the first was published.
const (
	collected = "collected" // a worker sends its matches once it has searched its part
	streamed  = "streamed"  // it sends each as it finds it
)

// addressPattern matches what generate plants, and nothing else that it writes.
const addressPattern = `\w+@\w+\.(?:com|org|net)`

func regexSearch() *Experiment {
	return affinityStudy(Experiment{
		Name: "regex", asks: "Does one CPU pay for parallel workers that share a channel?",
		modes:     []string{collected, streamed},
		workers:   knob{"workers", maxWorkers, [scales][]int{{4}, {4}, {4, 5, 6, 7, 8}}},
		size:      knob{"lines", 1_000_000_000, [scales][]int{{50_000}, {800_000}, {10_600_000}}},
		variants:  []variant{{name: serial, about: "one worker, run once; its answer checks the others"}},
		published: publishedAffinity,
		setUp:     setUpSearch,
	}, "SEARCH")
}

func setUpSearch(ctx context.Context, s *run) error {
	file := func(sub *subject, p Point) string {
		return cmp.Or(s.Input, filepath.Join(sub.dir, fmt.Sprint("lines-", p.Size)))
	}
	search := func(sub *subject, variant string, p Point) (Sample, answer, error) {
		return sub.run(ctx, variant, p.Load, p.Mode, strconv.Itoa(p.Workers), file(sub, p), cmp.Or(s.Pattern, addressPattern))
	}
	answers := map[int]answer{} // of the serial runs, by size
	sub, err := newSubject(ctx, s, func(sub *subject, t *trial) (Sample, error) {
		sample, got, err := search(sub, t.Variant, t.Point)
		if want := answers[t.Size]; err == nil && got != want {
			err = fmt.Errorf("found %d matches with checksum %x, but the serial run found %d with %x", got.count, got.sum, want.count, want.sum)
		}
		return sample, err
	})
	if err != nil {
		return err
	}
	if s.Input != "" {
		for i := range s.points {
			s.points[i].Size = 0
		}
	}

	// The serial run also brings the file into the page cache.
	for _, p := range s.points {
		if _, done := answers[p.Size]; done {
			continue
		}
		var planted uint64
		if s.Input == "" {
			if planted, err = generateFile(ctx, file(sub, p), p.Size, s.Seed); err != nil {
				return err
			}
		}
		sample, got, err := search(sub, serial, Point{Mode: collected, Workers: 1, Size: p.Size})
		if err != nil {
			return err
		}
		if s.Input == "" && s.Pattern == "" && got.count != planted {
			return fmt.Errorf("the search found %d of %d addresses", got.count, planted)
		}
		answers[p.Size] = got
		s.add(serial, Point{Mode: collected, Workers: 1, Size: p.Size}, sample)
		if info, err := os.Stat(file(sub, p)); err == nil {
			s.note("The file has %.1f MB and %d matches.", float64(info.Size())/1e6, got.count)
		}
	}
	return nil
}

func generateFile(ctx context.Context, name string, lines int, seed uint64) (addresses uint64, err error) {
	file, err := os.Create(name)
	if err != nil {
		return 0, err
	}
	addresses, err = generate(ctx, file, lines, seed)
	// Left to the kernel, the writing would disturb the rounds.
	return addresses, errors.Join(err, file.Sync(), file.Close())
}

// generate writes lines of random words, about half of them with one mail address.
// They average 50.5 bytes, so 10.6 million make the published 535 MB.
func generate(ctx context.Context, to io.Writer, lines int, seed uint64) (addresses uint64, err error) {
	const letters = "abcdefghijklmnopqrstuvwxyz      "
	random, w := rand.New(rand.NewPCG(seed, 0)), bufio.NewWriterSize(to, 1<<20)
	var line []byte
	for i := range lines {
		if i%4096 == 0 && ctx.Err() != nil {
			return 0, ctx.Err()
		}
		n := 31 + random.IntN(40)
		line = slices.Grow(line[:0], n)[:n]
		for j := range line {
			line[j] = letters[random.Uint32()%uint32(len(letters))]
		}
		if random.IntN(2) == 0 {
			copy(line[random.IntN(n-20):], [...]string{"a@example.com", "b@example.org", "c@example.net"}[random.IntN(3)])
			addresses++
		}
		line[n-1] = '\n'
		if _, err := w.Write(line); err != nil {
			return 0, err
		}
	}
	return addresses, w.Flush()
}
