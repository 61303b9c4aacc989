/* SPDX-License-Identifier: MIT */
/* The groups of rows that `work` prints. */
#ifndef WORK_H
#define WORK_H

#include <pthread.h>

#include "measure.h"

/* Prints "ROW.COLUMN", with the time for one of the @n operations in run(@n). */
void work_row(const char *row, void (*run)(unsigned int n), unsigned int n);
/* Starts a thread, which is private if the policy says so. */
pthread_t work_thread(void *(*fn)(void *), void *arg);

void work_heap(void);
void work_syscalls(void);
void work_threads(void);

#endif /* WORK_H */
