static __thread int failure;

void pthread_mutex_unlock(void);

static void db_abort(int writes) { if (writes) pthread_mutex_unlock(); }

static int db_status(void *db) { return failure; }
