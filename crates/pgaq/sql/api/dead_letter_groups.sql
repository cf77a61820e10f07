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
) returns table (name text, dead bigint, first_died_at timestamptz, last_died_at timestamptz)
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
  f constant pgaq_private.search := pgaq_private.dead_filter(
    queue, consumer, reason, error_like, correlation, containing, error_group);
begin
  return query
    with by_error as (
      -- Errors repeat, and a pattern costs more than a hash.
      select pgaq_private.last_error(q.id, (death).consumer, id) as error, (death).reason as cause,
        count(*) as size, min((death).at) as first_at, max((death).at) as last_at
      from pgaq_private.matching_dead(q, pgaq_private.is_ring(q), ids, f, max_rows)
      where id is not null group by 1, 2
    )
    select pgaq_private.error_group(error, cause), sum(size)::bigint, min(first_at), max(last_at)
    from by_error group by 1 order by 2 desc, 1;
end $$;

comment on function pgaq.dead_letter_groups is $doc$
Counts a queue's dead letters by their last error, the largest group first.

A group's `name` is the first line of the error, or the last of a Python traceback, with `#` in
place of each number and hexadecimal id. A number after `HTTP`, `status`, `code` or `ORA-` stays.
Pass the name as `error_group` to `redrive`, `discard_dead_letters` or `search_messages`.

The parameters are those of `count_dead_letters`. Needs the `dequeue` or the `manage` right.
$doc$;
