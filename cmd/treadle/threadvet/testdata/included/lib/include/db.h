int db_run(void *db);
const char *db_errmsg(void *db);

#include "../status.c"
