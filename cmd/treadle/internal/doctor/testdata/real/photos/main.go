// Photos converts forty uploads at once with gen2brain/webp, which calls libwebp through
// purego. With the argument "cured", only eight run at once.
package main

import (
	"image"
	"io"
	"log"
	"os"
	"sync"

	"github.com/gen2brain/webp"
)

func main() {
	if err := webp.Dynamic(); err != nil {
		log.Fatal(err)
	}
	upload := image.NewNRGBA(image.Rect(0, 0, 480, 360))
	for i := range upload.Pix {
		if upload.Pix[i] = byte(i * i >> 15); i%4 == 3 {
			upload.Pix[i] = 255
		}
	}
	const uploads = 40
	slots := make(chan bool, uploads)
	if len(os.Args) > 1 && os.Args[1] == "cured" {
		slots = make(chan bool, 8)
	}
	var wg sync.WaitGroup
	for range uploads {
		slots <- true
		wg.Go(func() {
			defer func() { <-slots }()
			if err := webp.Encode(io.Discard, upload); err != nil {
				log.Fatal(err)
			}
		})
	}
	wg.Wait()
}
