/* SPDX-License-Identifier: MIT */
/* The groups of rows that `tiles` prints. Each runs in a process of its own. */
#ifndef TILES_H
#define TILES_H

#include <utile.h>

#include "measure.h"

#define PROT_RW	(PROT_READ | PROT_WRITE)

/* Prints "ROW.tile" and "ROW.base". */
void report_row(const char *row, const char *suffix, double tile, double base);

int new_tile(void);
void *map_tile(int id, size_t len);
double measure_two_mprotects(void);

void bench_lock(void);
void bench_mprotect(void);
/* Only a processor with domains has it. */
void bench_evicted(void) __attribute__((weak));
void bench_malloc(void);
void bench_mmap(void);
void bench_clone(void);
void bench_fork(void);
void bench_gate(void);
void bench_scale(void);
void bench_reader(void);

#endif /* TILES_H */
