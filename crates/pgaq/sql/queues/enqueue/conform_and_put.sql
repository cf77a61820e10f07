-- The general path of an enqueue, for JSON that nobody has checked against the queue's type yet.
-- That check needs the caller's rights, so it happens out here, before pgaq_gate.put.
create or replace function pgaq_gate.conform_and_put(
  queue text, messages pgaq.new_message[], source text, source_seq bigint, wait interval
) returns bigint[] language plpgsql as $$
declare
  ids bigint[];
  type regtype;
  m pgaq.new_message;
  conformed pgaq.new_message[] := '{}'::pgaq.new_message[];
begin
  -- 1. Most queues have no composite type, and asking first would cost them all a call.
  ids := pgaq_gate.put(queue, messages, source, source_seq, wait, typed => false);
  if ids is not null then
    return ids;
  end if;

  -- 2. This one has, and nothing was stored.
  type := pgaq_gate.payload_type_of(queue);
  foreach m in array messages loop
    if m.payload is not null then
      m.payload := pgaq_gate.conform(queue, type, m.payload);
    end if;
    conformed := conformed || m;
  end loop;
  return pgaq_gate.put(queue, conformed, source, source_seq, wait, typed => true);
end $$;
