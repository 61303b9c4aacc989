// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tiles: the event ring.
 *
 * It is a list over a fixed pool rather than a true ring, because the record
 * that makes room is not always the oldest. All of it is in the inner domain.
 */
#include <linux/cred.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include <linux/timekeeping.h>
#include <linux/utile_inner.h>

#include "events/events.h"

/* An object of its own, as most are far shorter than the longest. */
struct site {
	char *text;
	size_t size;
};

struct record {
	struct utile_event event;
	struct site site;
	struct list_head link;
	/* How many newer records the same user has, and the same process. */
	u16 user_backlog;
	u16 process_backlog;
};

/* Always the first thing that is opened, so its links stay good. */
struct ring {
	struct list_head records;	/* oldest first */
	u64 last_seq;
	u64 read_seq;			/* the furthest that any reader has got */
	u64 lost;
	struct record pool[UTILE_EVENTS_MAX];
};

DECLARE_WAIT_QUEUE_HEAD(utile_event_wait);

static struct ring *hidden_ring __ro_after_init;
/* Guards it. Innermost. */
static DEFINE_SPINLOCK(ring_lock);

static struct ring *open_ring(void)
{
	spin_lock(&ring_lock);
	return utile_inner_open(hidden_ring, sizeof(*hidden_ring));
}

static void close_ring(struct ring *ring)
{
	utile_inner_close(ring);
	spin_unlock(&ring_lock);
}

DEFINE_CLASS(open_ring, struct ring *, close_ring(_T), open_ring(), void)

void __init utile_events_init(void)
{
	hidden_ring = utile_inner_alloc(sizeof(*hidden_ring), GFP_KERNEL);
	if (!hidden_ring)
		panic("utile: no memory for the event ring");

	CLASS(open_ring, ring)();
	INIT_LIST_HEAD(&ring->records);
}

static bool same_user(const struct record *a, const struct record *b)
{
	return uid_eq(a->event.uid, b->event.uid);
}

/* Counts @record in, or out of, the backlogs of the records before it. */
static void adjust_backlogs(struct ring *ring, struct record *record, int delta)
{
	struct record *older = record;

	list_for_each_entry_continue_reverse(older, &ring->records, link) {
		if (!same_user(older, record))
			continue;
		older->user_backlog += delta;
		if (older->event.pid == record->event.pid)
			older->process_backlog += delta;
	}
}

/* By user first, so that a storm spread over many processes is still one storm. */
static struct record *oldest_of_busiest(struct ring *ring)
{
	struct record *victim = list_first_entry(&ring->records, struct record, link);
	struct record *record;

	list_for_each_entry(record, &ring->records, link)
		if (record->user_backlog > victim->user_backlog)
			victim = record;

	list_for_each_entry(record, &ring->records, link)
		if (same_user(record, victim) && record->process_backlog > victim->process_backlog)
			victim = record;
	return victim;
}

static struct record *make_room(struct ring *ring)
{
	struct record *record;

	if (ring->last_seq < UTILE_EVENTS_MAX)
		return &ring->pool[ring->last_seq];

	record = list_first_entry(&ring->records, struct record, link);
	if (record->event.seq > ring->read_seq) {
		record = oldest_of_busiest(ring);
		ring->lost++;
	}
	adjust_backlogs(ring, record, -1);
	list_del(&record->link);
	return record;
}

/* Returns the site of the record that made room. */
static struct site add_record(const struct utile_event *event, struct site site)
{
	CLASS(open_ring, ring)();
	struct record *record = make_room(ring);
	struct site old = record->site;

	*record = (struct record){ .event = *event, .site = site };
	record->event.seq = ++ring->last_seq;
	record->event.time_ns = ktime_get_boottime_ns();
	list_add_tail(&record->link, &ring->records);
	adjust_backlogs(ring, record, 1);
	return old;
}

static struct site hide_site(const char *text)
{
	struct site site = { .size = strlen(text) + 1 };

	site.text = utile_inner_alloc(site.size, UTILE_SITE_GFP);
	if (site.text) {
		char *copy __free(utile_inner_close) = utile_inner_open(site.text, site.size);

		memcpy(copy, text, site.size);
	}
	return site;
}

void utile_name_caller(struct utile_event *event)
{
	event->pid = task_tgid_nr(current);
	event->tid = task_pid_nr(current);
	event->uid = current_uid();
	get_task_comm(event->comm, current);
}

/* The record gets its number and its time here. Frees @site, which may be NULL, and may sleep. */
void utile_record_event(const struct utile_event *event, char *site)
{
	struct site old = add_record(event, site ? hide_site(site) : (struct site){});

	wake_up_interruptible(&utile_event_wait);
	utile_inner_free(old.text, old.size);
	kfree(site);
}

static void read_site(struct site site, char buf[UTILE_SITE_MAX])
{
	const char *text __free(utile_inner_close) = utile_inner_open(site.text, site.size);

	strscpy(buf, text, min(site.size, UTILE_SITE_MAX));
}

/* Copies the oldest event that came after number @after. */
bool utile_peek_event(u64 after, struct utile_event *event, char site[UTILE_SITE_MAX])
{
	CLASS(open_ring, ring)();
	struct record *record;

	list_for_each_entry(record, &ring->records, link) {
		if (record->event.seq > after) {
			*event = record->event;
			site[0] = '\0';
			if (record->site.text)
				read_site(record->site, site);
			return true;
		}
	}
	return false;
}

void utile_mark_events_read(u64 seq)
{
	CLASS(open_ring, ring)();

	ring->read_seq = max(ring->read_seq, seq);
}

/* The newest record is always there. */
bool utile_has_event(u64 after)
{
	CLASS(open_ring, ring)();

	return ring->last_seq > after;
}

u64 utile_events_lost(void)
{
	CLASS(open_ring, ring)();

	return ring->lost;
}
