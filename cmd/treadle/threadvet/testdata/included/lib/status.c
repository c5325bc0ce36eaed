static __thread int failure;

static int db_status(void *db) { return failure; }
