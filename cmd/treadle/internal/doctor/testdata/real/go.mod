module real

go 1.26.0

require (
	github.com/DataDog/zstd v1.5.7
	github.com/ebitengine/purego v0.11.3
	github.com/gen2brain/webp v0.5.5
	github.com/google/brotli/go/cbrotli v1.1.0
	github.com/jmhodges/levigo v1.0.0
	github.com/mattn/go-sqlite3 v1.14.53
	github.com/pebbe/zmq4 v1.4.0
	github.com/pkg/xattr v0.4.12
	github.com/seccomp/libseccomp-golang v0.11.0
	github.com/twpayne/go-geos v0.20.1
	github.com/twpayne/go-proj/v11 v11.1.0
	github.com/uber/h3-go/v4 v4.1.0
	github.com/veandco/go-sdl2 v0.4.39
	go.etcd.io/bbolt v1.5.1
)

require (
	github.com/tetratelabs/wazero v1.9.0 // indirect
	golang.org/x/sys v0.45.0 // indirect
)
