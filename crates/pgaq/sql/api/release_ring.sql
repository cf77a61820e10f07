create or replace function pgaq.release_ring(
  name text default null,
  reading boolean default true,
  writing boolean default true,
  consumer text default null,
  pattern text default null,
  only_failures boolean default false
) returns setof text language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  ends_holds constant boolean := only_failures is not true;
  q pgaq_private.queues;
  lanes int[];
begin
  for q in select * from pgaq_private.rings_to_hold(name, pattern, consumer) loop
    if consumer is null then
      perform pgaq.start_queue(q.name, enqueue => writing, dequeue => reading) where ends_holds;
      lanes := array(select lane from pgaq_private.consumers_of(q));
    else
      lanes := array[(pgaq_private.consumer_named(q, consumer, routes_too => true)).lane];
    end if;
    if reading then
      perform pgaq_private.release_ring_readers(q, lanes, ends_holds);
    end if;
    return next q.name;
  end loop;
end $$;

comment on function pgaq.release_ring is $doc$
Undoes `hold_ring`, and gives a reader that is held at a failing message its attempts back.

The parameters and the result are those of `hold_ring`. Without `consumer` it releases every reader.
With `only_failures` it gives the attempts back, and whatever was stopped or held stays so. Needs
the `manage` right.
$doc$;

create or replace function pgaq_private.release_ring_readers(
  q pgaq_private.queues, lanes int[], ends_holds boolean
) returns void language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(q);
  reader pgaq_private.ring_readers;
begin
  -- 1. An old snapshot hides a newer reader or hold. These fail to serialize if there is one.
  if not pgaq_private.reads_committed() then
    perform pgaq_private.require_current_ring(r);
    insert into pgaq_private.ring_holds select unnest(lanes) where ends_holds
    on conflict do nothing;
  end if;
  delete from pgaq_private.ring_holds where lane = any(lanes) and ends_holds;

  -- 2. Those that are held for failing start afresh.
  if r.on_failure = 'hold' then
    perform pgaq_private.require_current_readers(r, lanes);
    for reader in
      select e.* from pgaq_private.ring_backlogs(r) b join pgaq_private.ring_readers e using (lane)
      where b.lane = any(lanes) and pgaq_private.ring_is_exhausted(q, b.failures)
    loop
      perform pgaq_private.forget_ring_failures(reader);
    end loop;
  end if;
  perform pgaq_private.wake(q.id);
end $$;
