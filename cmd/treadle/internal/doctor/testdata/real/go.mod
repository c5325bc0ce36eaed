module real

go 1.26.0

require (
	github.com/DataDog/zstd v1.5.7
	github.com/ebitengine/purego v0.11.3
	github.com/google/brotli/go/cbrotli v1.1.0
	github.com/jmhodges/levigo v1.0.0
	github.com/mattn/go-sqlite3 v1.14.53
	github.com/pebbe/zmq4 v1.4.0
	github.com/seccomp/libseccomp-golang v0.11.0
	github.com/twpayne/go-geos v0.20.1
	github.com/uber/h3-go/v4 v4.1.0
	github.com/veandco/go-sdl2 v0.4.39
)
