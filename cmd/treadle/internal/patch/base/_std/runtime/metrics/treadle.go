// The descriptions of the metrics under /treadle/, added by "treadle build".

package metrics

import "runtime"

// This runs after the init of description.go, and keeps the table sorted as that does.
func init() {
	runtime.Treadle{}.Metrics(func(key, description string) {
		i := len(allDesc)
		for allDesc = append(allDesc, Description{}); i > 0 && allDesc[i-1].Name > key; i-- {
			allDesc[i] = allDesc[i-1]
		}
		allDesc[i] = Description{Name: key, Description: description, Kind: KindUint64, Cumulative: true}
	})
}
