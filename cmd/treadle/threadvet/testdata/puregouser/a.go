package puregouser

import "example.com/cases/wrappers"

func Open() int {
	wrappers.Open()
	return wrappers.LastError() // want `db_last_error may read .* called db_open`
}
