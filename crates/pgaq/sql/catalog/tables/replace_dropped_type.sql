-- Gives a queue table and its queues this payload type, if their own has been dropped. Messages are
-- stored as JSON, so those that are waiting lose nothing.
create or replace function pgaq_private.replace_dropped_type(the_table int, new_type regtype)
returns void language plpgsql as $$
declare
  q pgaq_private.queues;
begin
  if not pgaq_gate.is_dropped(
    (select payload_type from pgaq_private.queue_tables where id = the_table))
  then
    return;
  end if;
  perform pgaq_private.lock_catalog();
  update pgaq_private.queue_tables set payload_type = new_type where id = the_table;
  for q in
    update pgaq_private.queues set payload_type = new_type where table_id = the_table returning *
  loop
    perform pgaq_private.protect_payload_type(q);
  end loop;
end $$;

-- Has DROP TYPE refused while the queue needs its type, by a default that mentions it on its
-- view. A table's exception queue outlives its queues, and must not keep the type alive.
create or replace function pgaq_private.protect_payload_type(q pgaq_private.queues) returns void
language plpgsql as $$
begin
  if q.kind <> 'exception' then
    execute format(
      'alter view %s alter payload set default (null::%s is null)', q.rights, q.payload_type);
  end if;
end $$;
