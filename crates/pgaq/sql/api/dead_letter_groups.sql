create or replace function pgaq.dead_letter_groups(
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
  name text, dead bigint, first_died_at timestamptz, last_died_at timestamptz, dependents bigint
) language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
  in_ring constant boolean := pgaq_private.is_ring(q);
  f constant pgaq_private.search := pgaq_private.dead_filter(
    queue, consumer, reason, error_like, correlation, containing, error_group);
begin
  return query
    with letters (id, death) as (
      select m.id, m.death from pgaq_private.exception_queues_of(q) e,
        pgaq_store.dead_letters_of(e, q.id,
          case when ids is null then pgaq_private.all_positions()
            else pgaq_store.positions_of(e, e.lane, ids) end,
          f, max_rows) m
      union all
      select ((u.hit).message).id, (u.hit).death from (
        select hit from pgaq_private.search_queue(q, consumer, f) where not in_ring
        union all
        select hit from pgaq_private.search_ring(q, consumer, f) where in_ring) u
      where (u.hit).state is not null and (ids is null or ((u.hit).message).id = any(ids))
    ), by_error as (
      -- Errors repeat, and a pattern costs more than a hash.
      select pgaq_private.last_error(q.id, (death).consumer, id) as error, (death).reason as cause,
        array_agg(id) as members, min((death).at) as first_at, max((death).at) as last_at
      from letters group by 1, 2
    )
    select pgaq_private.error_group(error, cause), sum(cardinality(members))::bigint,
      min(first_at), max(last_at),
      sum(case when q.has_dependents then pgaq_private.count_dependents(members) else 0 end)::bigint
    from by_error group by 1 order by 2 desc, 1;
end $$;

comment on function pgaq.dead_letter_groups is $doc$
Counts a queue's dead letters by their last error, the largest group first.

A group's `name` is the first line of the error, with `#` in place of each number and UUID. A number
after `HTTP`, `status`, `code` or `ORA-` stays. Pass the name as `error_group` to `redrive`,
`discard_dead_letters` or `search_messages`. `dependents` counts the messages that wait for the
group's, and would die if it were discarded.

The filters are those of `redrive`. It looks at the first `max_rows` dead letters, or at all if that
is null. Of those that no daemon has moved to an exception queue yet, it sees up to 1,000 for each
consumer. Needs the `dequeue` or the `manage` right.
$doc$;
