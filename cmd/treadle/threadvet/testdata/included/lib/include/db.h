int db_run(void *db);

/* Returns the message for the last failure in the
 * calling thread. */
const char *db_error(void *db);

// Returns the message for the last failure of db.
const char *db_errmsg(void *db);

// This must be called from the main thread.
void db_show(void);

#include "../status.c"
