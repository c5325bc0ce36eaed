package policy

import (
	"fmt"
	"time"
)

// The constants of Hesling and Tariq's AutoAffinity ("Go Deep: Fixing
// Architectural Overheads of the Go Scheduler", 2018). They are the paper's, and not tuned here.
const (
	VoteTouches = 800 // a channel touched more often in a period votes for one CPU
	VotePeriod  = 500 * time.Millisecond
)

// Vote is the paper's policy. Of the channels touched in the last period, hot
// were touched more than VoteTouches times. A majority of those wins one CPU.
func Vote(step, widest, touched, hot int) Order {
	o := Order{Step: widest, Wait: VotePeriod}
	if 2*hot > touched {
		o.Step = 0
	}
	switch {
	case o.Step != step:
		o.Kind = Move
	case touched > 0:
		o.Kind = Keep
	default:
		return o
	}
	o.Reason = fmt.Sprintf("%d of %d channels in use voted for one CPU", hot, touched)
	return o
}
