//go:build !cgo || !unix

package bench

import "github.com/treadle/treadle/cmd/treadle/internal/measure"

var errNoC error = measure.Unsupported("it needs a treadle built with cgo, on Unix: install it with CGO_ENABLED=1 and a C compiler")

// Nothing calls these, since the study's setUp fails.

func callByCgo()    {}
func callByLeaf()   {}
func callsInC() int { return 0 }

func stayTwice(between) (halfWay, back float64, err error) { return 0, 0, errNoC }
