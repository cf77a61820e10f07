-- Turns rows that t1_take has locked into messages, and does to them what its mode says.
-- A receipt is position:delivery:attempt:transaction:lane:ctid, where a lease has no transaction and no ctid.
create or replace function pgaq_store.deliver(
  tids tid[], unfolded jsonb, q pgaq_private.queues, the_lane int, mode text, duration interval
) returns pgaq.message[] language plpgsql as $$
declare
  lease_end constant timestamptz := clock_timestamp() + duration;
  holder constant text := case mode when 'lease' then '0' else pg_current_xact_id()::text end || ':' || the_lane;
  taken pgaq.message[];
begin
  if mode = 'lease' then  -- charged at once, so that an expired lease needs no one to notice it
    perform pgaq_store.announce_leases(the_lane, tids);
    select pgaq_store.rewrite(array_agg(ctid), array_agg(attempt), array_agg(pgaq_private.due_after_lease(q, attempt, lease_end)), lease_end)
    into tids
    from (select ctid, pgaq_private.attempt(failures, delivery, unfolded) as attempt from pgaq_store.deliveries where ctid = any(tids)) d;
  end if;

  taken := array(
    select pgaq_store.message(d, coalesce(d.payload, b.payload), coalesce(d.bytes, b.bytes), coalesce(d.headers, b.headers), a.attempt,
      q.grouped, case when mode <> 'remove' then
        concat_ws(':', d.pos, d.delivery, a.attempt, holder, case when mode <> 'lease' then d.ctid end) end)
    from pgaq_store.deliveries d
      left join lateral (select * from pgaq_store.bodies where d.shared and id = d.id offset 0) b on true,
      lateral (select case mode when 'lease' then d.failures else pgaq_private.attempt(d.failures, d.delivery, unfolded) end) a (attempt)
    where d.ctid = any(tids) order by d.pos);
  if mode = 'remove' then
    perform pgaq_store.remove_processed(tids, q);
  end if;
  return taken;
end $$;
