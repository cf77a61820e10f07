create or replace function pgaq.discard_dead_letters(
  queue text,
  ids bigint[] default null,
  consumer text default null,
  reason text default null,
  error_like text default null,
  correlation text default null,
  containing text default null,
  error_group text default null
) returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  f constant pgaq_private.search := pgaq_private.dead_filter(
    queue, consumer, reason, error_like, correlation, containing, error_group);
  discarded constant bigint[] := array(
    select d.id from pgaq_private.take_dead_letters(q, ids, f, null) t, unnest(t.batch) d);
begin
  if discarded <> '{}' then
    perform pgaq_private.fail_dependents(discarded);
  end if;
  return cardinality(discarded);
end $$;

comment on function pgaq.discard_dead_letters is $doc$
Removes dead letters for good.

The parameters are those of `redrive`. Messages that depend on a discarded one die. A dead letter
stays if another transaction holds it, or a worker has leased it.

Returns how many were removed. Needs the `manage` right.
$doc$;
