package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// syntax reads the source of net/http.
var syntax = subject{
	figures: []string{"walking the trees", "parsing", "the whole program"},
	rounds:  21,
	measure: measureSyntax,
}

var sourceFiles = sync.OnceValues(func() ([]string, error) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return nil, err
	}
	return filepath.Glob(filepath.Join(strings.TrimSpace(string(root)), "src", "net", "http", "*.go"))
})

// firstCensus is what every run must print after its times.
var firstCensus string

func measureSyntax(exe string) ([]time.Duration, error) {
	files, err := sourceFiles()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(exe, files...)
	cmd.Stderr = os.Stderr
	start := time.Now()
	out, err := cmd.Output()
	whole := time.Since(start)
	if err != nil {
		return nil, err
	}
	times, census, _ := strings.Cut(string(out), "\n")
	if firstCensus == "" {
		firstCensus = census
	}
	if census == "" || census != firstCensus {
		return nil, fmt.Errorf("%s counted nothing, or not what the first run did", exe)
	}
	parsed, walked, _ := strings.Cut(strings.TrimPrefix(times, "parsed in "), " and walked in ")
	parsing, err := time.ParseDuration(parsed)
	walking, walkErr := time.ParseDuration(walked)
	return []time.Duration{walking, parsing, whole}, errors.Join(err, walkErr)
}
