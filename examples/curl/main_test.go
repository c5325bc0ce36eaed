//go:build cgo

package main

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
)

func body(name string) string { return strings.Repeat(name+"\x00 is this page. ", 20_000) }

// serve starts libcurl and a server on loopback, and returns the server's URL.
func serve(t *testing.T) string {
	if err := GlobalInit(CURL_GLOBAL_DEFAULT); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(GlobalCleanup)
	mux := http.NewServeMux()
	mux.HandleFunc("/page/{name}", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, body(r.PathValue("name"))) // One test hangs up.
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func TestEachTransferGetsItsOwnBody(t *testing.T) {
	url := serve(t)
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			for j := range 4 {
				var got bytes.Buffer
				name := strconv.Itoa(10*i + j)
				if status, err := fetch(&got, url+"/page/"+name, true); status != http.StatusOK || err != nil || got.String() != body(name) {
					t.Errorf("page %s: status %d, %d bytes, error %v", name, status, got.Len(), err)
				}
			}
		})
	}
	all.Wait()
}

func TestErrorsAreLibcurls(t *testing.T) {
	url := serve(t)
	status, err := fetch(io.Discard, url+"/absent", true)
	if status != http.StatusNotFound || !errors.Is(err, &CurlError{Code: CURLE_HTTP_RETURNED_ERROR}) ||
		err.Error() != "curl_easy_perform: HTTP response code said error" {
		t.Errorf("got status %d and error %v", status, err)
	}

	r, closed := io.Pipe()
	r.Close()
	if _, err := fetch(closed, url+"/page/a", true); !errors.Is(err, &CurlError{Code: CURLE_WRITE_ERROR}) || !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("with a writer that fails, got %v", err)
	}
}
