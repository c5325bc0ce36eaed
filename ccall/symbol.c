// Names a C function. It takes no lock and does not allocate, so a signal handler may use it.
#define _GNU_SOURCE
#include "private.h"

#ifdef __linux__
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Looks for fn in one symbol table. Our own function's entry tells where the file was loaded.
static const char *find(const ElfW(Sym) *symbols, size_t n, const char *names, uintptr_t fn) {
	const ElfW(Sym) *own = symbols, *end = symbols + n;
	while (own < end && strcmp(names + own->st_name, "treadle_symbol"))
		own++;
	for (const ElfW(Sym) *s = symbols; own < end && s < end; s++)
		if (ELF64_ST_TYPE(s->st_info) == STT_FUNC && s->st_value - own->st_value == fn - (uintptr_t)treadle_symbol)
			return names + s->st_name;
	return NULL;
}

void treadle_symbol(uintptr_t fn, char *name, size_t size) {
	int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	size_t length = lseek(fd, 0, SEEK_END);
	char *file = mmap(NULL, length, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (file == MAP_FAILED)
		return;
	const ElfW(Ehdr) *header = (ElfW(Ehdr) *)file;
	const ElfW(Shdr) *sections = (ElfW(Shdr) *)(file + header->e_shoff);
	bool whole = header->e_shoff + header->e_shnum * sizeof *sections <= length;
	for (const ElfW(Shdr) *s = sections; whole && s < sections + header->e_shnum; s++) {
		if (s->sh_type != SHT_SYMTAB)
			continue;
		const char *found = find((ElfW(Sym) *)(file + s->sh_offset), s->sh_size / sizeof(ElfW(Sym)), file + sections[s->sh_link].sh_offset, fn);
		if (found)
			*(char *)mempcpy(name, found, strnlen(found, size - 1)) = 0;
	}
	munmap(file, length);
}
#else
void treadle_symbol(uintptr_t fn, char *name, size_t size) { (void)fn, (void)name, (void)size; }
#endif
