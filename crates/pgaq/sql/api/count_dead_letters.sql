create or replace function pgaq.count_dead_letters(
  queue text,
  ids bigint[] default null,
  consumer text default null,
  reason text default null,
  error_like text default null,
  correlation text default null,
  containing text default null,
  error_group text default null,
  max_rows int default 10000
) returns table (
  dead bigint, orphaned bigint, dependents bigint, last_died_at timestamptz, complete boolean
) language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off rows 1 as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
  f constant pgaq_private.search := pgaq_private.dead_filter(
    queue, consumer, reason, error_like, correlation, containing, error_group);
begin
  return query
    select count(m.id),
      count(m.id) filter (where coalesce((m.death).consumer, '') not in (
        select coalesce(c.name, '') from pgaq_private.consumers_of(q) c)),
      pgaq_private.count_dependents(array_agg(m.id) filter (where q.has_dependents)),
      max((m.death).at), count(m.id) = count(*)
    from pgaq_private.matching_dead(q, pgaq_private.is_ring(q), ids, f, max_rows) m;
end $$;

comment on function pgaq.count_dead_letters is $doc$
Says what a `redrive` or a `discard_dead_letters` with the same filters would take.

`orphaned` are those of the `dead` whose subscriber is gone, which a redrive leaves. `dependents`
counts the messages that would die with a discard.

It looks at the first `max_rows` dead letters, or at all if that is null. Of those that no daemon
has moved to an exception queue yet, it sees 1,000 for each consumer. If there are more, `complete`
is false. Needs the `dequeue` or the `manage` right.
$doc$;
