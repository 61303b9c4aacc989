// SPDX-License-Identifier: MIT
/*
 * A plugin that is opened with RTLD_DEEPBIND finds the C library's free() before ours, and
 * would hand it private blocks. So its references to the allocator are pointed at us.
 *
 * Taking over dlopen() would lose its caller's search path, and come after the plugin's
 * constructors. Every object's _init() calls __gmon_start__() just before those instead.
 */
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "deepbind.h"
#include "next.h"
#include "settings.h"
#include "symbols.h"

#if SIZE_MAX == UINT32_MAX
#define SYMBOL_OF	ELF32_R_SYM
#else
#define SYMBOL_OF	ELF64_R_SYM
#endif

static const char *const names[] = {
	"aligned_alloc", "calloc", "free", "malloc", "malloc_usable_size", "memalign",
	"posix_memalign", "pthread_create", "realloc", "reallocarray", "strdup", "strndup",
};

static bool watching;

struct object {
	const struct link_map *map;
	struct symbols symbols;
	const ElfW(Versym) *versions;
	/* What the loader has made read-only. */
	uintptr_t relro_start, relro_end;
};

void deepbind_watch(void)
{
	watching = true;
}

static uintptr_t dynamic_value(const struct link_map *map, ElfW(Sxword) tag)
{
	for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++) {
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	}
	return 0;
}

static const void *dynamic_pointer(const struct link_map *map, ElfW(Sxword) tag)
{
	const uintptr_t value = dynamic_value(map, tag);

	return (void *)(value && value < map->l_addr ? value + map->l_addr : value);
}

static int find_relro(struct dl_phdr_info *info, size_t size, void *arg)
{
	const uintptr_t mask = ~(uintptr_t)(getpagesize() - 1);
	struct object *object = arg;

	(void)size;
	for (size_t i = 0; info->dlpi_addr == object->map->l_addr && i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
		const uintptr_t start = info->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_GNU_RELRO) {
			object->relro_start = start & mask;
			object->relro_end = (start + segment->p_memsz) & mask;
		}
	}
	return 0;
}

/* Ours, if symbol @index is one of those and the C library's. A plugin's own has no version. */
static void *replacement(const struct object *object, size_t index)
{
	const ElfW(Sym) *symbol = &object->symbols.table[index];

	if (symbol->st_shndx != SHN_UNDEF || object->versions[index] <= VER_NDX_GLOBAL)
		return NULL;
	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		if (!strcmp(object->symbols.names + symbol->st_name, names[i]))
			return dlsym(RTLD_DEFAULT, names[i]);
	}
	return NULL;
}

static void store(const struct object *object, void **slot, void *function)
{
	const size_t length = object->relro_end - object->relro_start;
	const bool read_only = (uintptr_t)slot - object->relro_start < length;
	void *relro = (void *)object->relro_start;

	if (read_only && mprotect(relro, length, PROT_READ | PROT_WRITE) < 0)
		refuse("cannot make %s use the private heaps: %m", object->map->l_name);
	memcpy((void *)slot, (const void *)&function, sizeof(function));
	if (read_only && mprotect(relro, length, PROT_READ) < 0)
		refuse("cannot make the tables of %s read-only again: %m", object->map->l_name);
}

/* Both kinds of entry start alike. */
static void rebind(const struct object *object, ElfW(Sxword) table, ElfW(Sxword) size,
		   bool with_addends)
{
	const size_t step = with_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
	const char *entries = dynamic_pointer(object->map, table);
	const size_t length = entries ? dynamic_value(object->map, size) : 0;

	for (size_t offset = 0; offset < length; offset += step) {
		const ElfW(Rel) *entry = (const ElfW(Rel) *)(entries + offset);
		void *function = replacement(object, SYMBOL_OF(entry->r_info));
		void **slot = (void **)(object->map->l_addr + entry->r_offset);

		if (function && memcmp((const void *)slot, (const void *)&function, sizeof(function)) != 0)
			store(object, slot, function);
	}
}

INTERPOSE void object_starts(void) __asm__("__gmon_start__");

void object_starts(void)
{
	struct dl_find_object found;
	struct object object;

	if (!watching || code_same_file(__builtin_return_address(0), &watching) ||
	    _dl_find_object(__builtin_return_address(0), &found))
		return;

	object = (struct object){
		.map = found.dlfo_link_map,
		.symbols = symbols_exported(found.dlfo_link_map),
		.versions = dynamic_pointer(found.dlfo_link_map, DT_VERSYM),
	};
	/* The program itself has no name, and cannot pass us by. */
	if (!object.map->l_name[0] || !object.symbols.table || !object.versions)
		return;

	dl_iterate_phdr(find_relro, &object);
	rebind(&object, DT_REL, DT_RELSZ, false);
	rebind(&object, DT_RELA, DT_RELASZ, true);
	rebind(&object, DT_JMPREL, DT_PLTRELSZ, dynamic_value(object.map, DT_PLTREL) == DT_RELA);
}
