// Library is built as a C archive, for host.c to call.
package main

import "C"

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/treadle/treadle/adapt"
)

//export Adapt
func Adapt() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	err := adapt.Run(ctx, adapt.Config{Progress: func() uint64 { return 0 }, OnDecision: func(adapt.Decision) {}})
	fmt.Println(errors.Is(err, errors.ErrUnsupported), err)
}

func main() {}
