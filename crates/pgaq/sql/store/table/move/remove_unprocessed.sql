-- Removes a message that no one holds or has leased, unprocessed.
create or replace function pgaq_store.remove_unprocessed(q pgaq_private.queues, the_lane int, the_id bigint) returns boolean
language plpgsql as $$
declare
  tids constant tid[] := pgaq_store.lock_if_free(the_lane, q, the_id);  -- in a condition it would run for every row
begin
  delete from pgaq_store.deliveries where ctid = any(tids);
  return found;
end $$;

-- Makes a waiting message due.
create or replace function pgaq_store.make_due(q pgaq_private.queues, the_lane int, the_id bigint) returns boolean
language plpgsql as $$
declare
  tids constant tid[] := pgaq_store.lock_if_free(the_lane, q, the_id, only_waiting => true);
begin
  return (select pgaq_store.rewrite(array_agg(ctid), array_agg(failures), null, null) is not null
          from pgaq_store.deliveries where ctid = any(tids));
end $$;

-- Locks a message without that counting as an attempt, whatever becomes of this transaction.
create or replace function pgaq_store.lock_if_free(the_lane int, q pgaq_private.queues, the_id bigint, only_waiting boolean default false)
returns tid[] language plpgsql as $$
declare
  d record;
  tids tid[];
begin
  for d in
    select ctid, delivery, xmax <> '0' as marked from pgaq_store.deliveries
    where ctid = any(array(select f.tid from pgaq_store.find(q, the_lane, array[the_id]) f))
      and coalesce(leased_until <= clock_timestamp(), true) and (not only_waiting or due > clock_timestamp())
    for update skip locked
  loop
    perform pgaq_private.record_attempt(the_lane, d.delivery, 0) where not d.marked;
    tids := tids || d.ctid;
  end loop;
  perform pgaq_store.wake_keys(tids);
  return tids;
end $$;
