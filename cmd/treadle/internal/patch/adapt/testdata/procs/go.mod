module procs

go 1.26.0
