create or replace function pgaq.expedite(queue text, id bigint, consumer text default null) returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
  expedited boolean;
begin
  select coalesce(bool_or(pgaq_store.make_due(q, c.lane, id)), false) into expedited from pgaq_private.lanes_named(q, consumer, 'expedite') c (lane);
  perform pgaq_private.wake(q.id) where expedited;
  return expedited;
end $$;
comment on function pgaq.expedite is 'Makes a delayed or retrying message due now; false if it was not waiting';
