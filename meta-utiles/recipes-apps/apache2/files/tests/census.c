// SPDX-License-Identifier: MIT
/*
 * usage: census [-k PEM_KEY] [-l KEYLOG] [-b RAW_SECRET]... [-p PID] [-f FILE]...
 *
 * Searches processes and files for the secrets named before them, and prints
 * where it finds any. The status is 0 if there is no copy, 1 if there is, and 2
 * after an error.
 */
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <openssl/pem.h>

#include "needles.h"

#define PAGE 4096
/* In /proc/PID/pagemap: the page is in memory, or in swap. */
#define PAGE_IN_USE (3ULL << 62)
#define PAGES_AT_ONCE 512

struct place {
	const char *target, *mapping;
	/* The window's last page starts here. Before it is the end of the page before. */
	uint64_t address;
	unsigned char window[NEEDLE_SIZE - 1 + PAGE];
};

static struct needles needles;
static size_t copies;

static FILE *open_file(const char *name)
{
	FILE *file = fopen(name, "r");

	if (!file)
		err(2, "%s", name);
	return file;
}

static FILE *open_proc(const char *pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%s/%s", pid, name);
	return open_file(path);
}

static void add_secrets(int kind, const char *name)
{
	FILE *file = open_file(name);
	char text[1024];

	if (kind == 'k') {
		EVP_PKEY *key = PEM_read_PrivateKey(file, NULL, NULL, NULL);

		if (!key)
			errx(2, "%s is not a private key", name);
		needles_add_key(&needles, basename(name), key);
	} else if (kind == 'b') {
		needles_add(&needles, basename(name), text, fread(text, 1, sizeof(text), file));
	} else {
		while (fgets(text, sizeof(text), file))
			if (text[0] != '#')
				needles_add_keylog(&needles, text);
	}
	fclose(file);
}

static void report(const char *label, size_t offset, void *data)
{
	const struct place *place = data;

	printf("%s: %s, at %#llx in %s\n", place->target, label,
	       (unsigned long long)(place->address + offset - (NEEDLE_SIZE - 1)), place->mapping);
}

static bool search_page(struct place *place, FILE *file, uint64_t address)
{
	ssize_t size;

	memmove(place->window, place->window + PAGE, NEEDLE_SIZE - 1);
	size = pread64(fileno(file), place->window + NEEDLE_SIZE - 1, PAGE, (off64_t)address);
	if (size <= 0)
		return false;
	place->address = address;
	copies += needles_search(&needles, place->window, NEEDLE_SIZE - 1 + size, report, place);
	return true;
}

static void search_file(const char *name)
{
	struct place place = { .target = name, .mapping = "the file" };
	FILE *file = open_file(name);
	uint64_t at = 0;

	while (search_page(&place, file, at))
		at += PAGE;
	if (!at)
		errx(2, "%s is empty", name);
	fclose(file);
}

/* Returns the number of pages read. Those of a tile cannot be. */
static size_t search_mapping(struct place *place, FILE *memory, FILE *pagemap)
{
	uint64_t entries[PAGES_AT_ONCE];
	unsigned long long start, end;
	char mode[5];
	size_t pages = 0;

	if (sscanf(place->mapping, "%llx-%llx %4s", &start, &end, mode) != 3)
		errx(2, "cannot parse %s", place->mapping);
	/* Code is as it is in its file. */
	if (mode[0] != 'r' || (mode[2] == 'x' && mode[1] != 'w'))
		return 0;

	for (uint64_t page = start / PAGE, i = 0; page < end / PAGE; page++, i++) {
		if (i % PAGES_AT_ONCE == 0 &&
		    pread64(fileno(pagemap), entries, sizeof(entries), (off64_t)page * 8) <= 0)
			err(2, "pagemap of %s", place->target);
		/* Another process may have written to a shared page that this one has not touched. */
		if (mode[3] == 's' || entries[i % PAGES_AT_ONCE] & PAGE_IN_USE)
			pages += search_page(place, memory, page * PAGE);
	}
	return pages;
}

static void search_process(const char *pid)
{
	FILE *maps = open_proc(pid, "maps"), *memory = open_proc(pid, "mem");
	FILE *pagemap = open_proc(pid, "pagemap");
	char line[1024];
	struct place place = { .target = pid, .mapping = line };
	bool seen_heap = false;

	while (fgets(line, sizeof(line), maps)) {
		line[strcspn(line, "\n")] = '\0';
		if (search_mapping(&place, memory, pagemap) && strstr(line, "[heap]"))
			seen_heap = true;
	}
	if (!seen_heap)
		errx(2, "cannot read the heap of process %s", pid);
	fclose(maps);
	fclose(memory);
	fclose(pagemap);
}

int main(int argc, char **argv)
{
	bool searched = false;
	int option;

	while ((option = getopt(argc, argv, "k:l:b:p:f:")) > 0) {
		if (option == '?')
			return 2;
		if (option != 'p' && option != 'f') {
			add_secrets(option, optarg);
			searched = false;
			continue;
		}
		if (!needles.count)
			errx(2, "there is nothing to look for");
		(option == 'p' ? search_process : search_file)(optarg);
		searched = true;
	}
	if (!searched || optind != argc)
		errx(2, "usage: census [-k PEM_KEY] [-l KEYLOG] [-b RAW_SECRET]... [-p PID] [-f FILE]...");
	return copies > 0;
}
