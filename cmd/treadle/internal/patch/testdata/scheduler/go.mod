module scheduler

go 1.26.0
