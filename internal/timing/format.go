package timing

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// Digits rounds x to n significant digits, and writes it without an exponent.
func Digits(x float64, n int) string {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', n, 64), 64)
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// Duration writes nanoseconds to three digits, with a unit that suits them.
func Duration(ns float64) string {
	for _, unit := range []string{" ns", " µs", " ms"} {
		if math.Abs(ns) < 999.5 {
			return Digits(ns, 3) + unit
		}
		ns /= 1000
	}
	return Digits(ns, 3) + " s"
}

// Times writes a ratio.
func Times(x float64) string {
	switch {
	case x < 0.1:
		return Digits(x, 2) + "x"
	case x < 10:
		return fmt.Sprintf("%.2fx", x)
	}
	return Digits(x, 3) + "x"
}

// Spread writes the interval, with its unit once if both ends have the same.
func (s Summary) Spread(format func(float64) string) string {
	low, high := format(s.Low), format(s.High)
	unit := strings.TrimLeft(low, "-.0123456789")
	if s.Low >= 0 && unit == strings.TrimLeft(high, "-.0123456789") {
		return strings.TrimSuffix(low, unit) + "-" + high
	}
	return low + " to " + high
}

// Table aligns rows of equal length, of which the first is the header. It leaves out
// a column that has nothing under its header.
func Table(rows [][]string) string {
	var padded, table strings.Builder
	tw := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			if slices.ContainsFunc(rows[1:], func(row []string) bool { return row[i] != "" }) {
				fmt.Fprint(tw, cell, "\t")
			}
		}
		fmt.Fprintln(tw)
	}
	tw.Flush()
	for line := range strings.Lines(padded.String()) {
		fmt.Fprintln(&table, strings.TrimRight(line, " \n"))
	}
	return table.String()
}
