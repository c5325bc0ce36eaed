// Tracks projects the points of GPS tracks with go-proj, one by one, or with the
// argument "cured" a track at a time.
package main

import (
	"fmt"
	"log"
	"os"

	"github.com/twpayne/go-proj/v11"
)

func main() {
	mercator, err := proj.New("+proj=webmerc +ellps=WGS84")
	track, east := make([]proj.Coord, 1000), 0.0
	for n := 0; n < 500 && err == nil; n++ {
		for i := range track {
			track[i] = proj.NewCoord(float64(n)/1000, float64(i)/1000, 0, 0)
		}
		if len(os.Args) > 1 && os.Args[1] == "cured" {
			err = mercator.ForwardArray(track)
		} else {
			for i := 0; i < len(track) && err == nil; i++ {
				track[i], err = mercator.Forward(track[i])
			}
		}
		east += track[0].X()
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(east)
}
