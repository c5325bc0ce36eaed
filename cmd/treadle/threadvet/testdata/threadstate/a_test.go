package threadstate

import "testing"

func TestEnter(t *testing.T) {
	Enter(1) // want `not locked`
}
