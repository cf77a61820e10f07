-- Cancels messages, or forgets `processed` ones, for one consumer or for all but routes. Gives the
-- ids that it did not remove, since they are gone, held or leased. With `running` it cancels the
-- leased ones too.
create or replace function pgaq_gate.remove_messages(
  queue text, consumer text, ids bigint[], processed boolean, running boolean default false
) returns bigint[] language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues :=
    pgaq_gate.open_for_one_message(queue, case when processed then 'forget' else 'cancel' end);
  lane int;
  removed bigint[] := '{}'::bigint[];
begin
  perform pgaq_private.require_current(q);
  for lane in select * from pgaq_private.lanes_named(q, consumer) loop
    -- Processed messages are retained in the lane's negative.
    removed := removed
      || pgaq_store.remove_unprocessed(q, case when processed then -lane else lane end, ids);
    -- A lease may have begun just before the first call, or have been given back before the second.
    if running then
      removed := removed || pgaq_store.cancel_leases(q, lane, ids);
      removed := removed || pgaq_store.remove_unprocessed(q, lane, ids);
    end if;
  end loop;
  if not processed and cardinality(removed) > 0 then
    perform pgaq_private.fail_dependents(removed), pgaq_private.wake(q.id);  -- A key may be free.
  end if;
  return array(select unnest(ids) except select unnest(removed));
end $$;
