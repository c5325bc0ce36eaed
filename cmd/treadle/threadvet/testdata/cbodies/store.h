#ifdef _MSC_VER
#define PER_THREAD __declspec(thread)
#else
#define PER_THREAD \
	_Thread_local
#endif

int store_connect(void);
const char *store_reason(void);
void store_take(char *to);
void store_clear(void);
void store_select(int n);
int store_count(void);
int store_random(void);
void store_descend(void);
void store_ascend(void);
