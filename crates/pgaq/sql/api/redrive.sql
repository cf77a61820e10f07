create or replace function pgaq.redrive(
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
  to_ring constant boolean := pgaq_private.is_ring(q);
  f constant pgaq_private.search := pgaq_private.dead_filter(
    queue, consumer, reason, error_like, correlation, containing, error_group);
  -- A dead letter whose consumer has unsubscribed stays: it has nowhere to go.
  consumers constant text[] :=
    array(select coalesce(c.name, '') from pgaq_private.consumers_of(q) c);
  batch pgaq_private.delivery[];
  total bigint := 0;
begin
  for batch in select * from pgaq_private.take_dead_letters(q, ids, f, consumers) loop
    if to_ring then
      perform pgaq_private.ring_redrive(q, batch);
    else
      perform pgaq_private.redrive_to_queue(q, batch);
    end if;
    total := total + cardinality(batch);
  end loop;

  if total > 0 then
    perform pgaq_private.wake(q.id);
  end if;
  return total;
end $$;

comment on function pgaq.redrive is $doc$
Sends dead letters back to the consumer that they died with, with all their attempts restored.

`queue` is the queue or ring in which they died. Each filter that is given narrows the choice:
`ids`, the `consumer`, the `reason` that `dead_letters` shows, and LIKE patterns for the last error
(`error_like`) and the `correlation`. `containing` is text that `search_messages` finds `anywhere`,
and `error_group` is a name from `dead_letter_groups`.

A message keeps its id and properties. Its errors are forgotten, its expiration starts afresh, and
it does not wait for a parent that was lost. A dead letter stays where it is if its subscriber is
gone, or if someone holds it or has leased it.

Returns how many were sent back. Needs the `manage` right. An unknown `reason` raises `AQ006`.
$doc$;

-- Puts dead letters back in q, with the same id, position and properties, and a clean record.
create or replace function pgaq_private.redrive_to_queue(
  q pgaq_private.queues, dead_letters pgaq_private.delivery[]
) returns void language plpgsql set enable_seqscan = off set jit = off as $$
declare
  d pgaq_private.delivery;
  revived pgaq_private.delivery[];
begin
  foreach d in array dead_letters loop
    delete from pgaq_private.failures
    where message_id = d.id and queue_id = q.id
      and consumer is not distinct from (d.death).consumer;
    delete from pgaq_private.dependencies where message_id = d.id and lost;

    if q.history > interval '0' then
      perform pgaq_private.record_event(q, (d.death).consumer, d.id, 'redriven');
    end if;

    d.lane := (pgaq_private.consumer_named(q, (d.death).consumer, routes_too => true)).lane;
    d.gated := d.key is not null
      or exists (select from pgaq_private.dependencies where message_id = d.id);
    d.failures := 0;
    -- Like every row that comes back to an old position, it has a due time and a rewrite's number.
    d.delivery := nextval('pgaq_private.rewrites');
    d.due := clock_timestamp();
    d.expires_at := d.due + (d.death).lifetime;
    d.leased_until := null;
    d.died_in := null;
    d.death := null;
    revived := revived || d;
  end loop;
  perform pgaq_store.put_rows(q, revived);
end $$;
