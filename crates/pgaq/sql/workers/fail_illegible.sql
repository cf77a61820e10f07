-- Fails the held or leased messages that the server could not send as UTF-8, with their groups,
-- and gives the others. One such message would fail the whole answer.
create or replace function pgaq_private.fail_illegible(queue text, taken pgaq.message[])
returns pgaq.message[] language plpgsql strict as $$
declare
  illegible record;
begin
  for illegible in
    select coalesce(m.group_id, m.id) as unit, min(s.fault) as fault
    from unnest(taken) m, pgaq_gate.screen_message(m) s
    where s.fault is not null group by 1
  loop
    perform pgaq.nack(queue, m.receipt, illegible.fault)
    from unnest(taken) m where coalesce(m.group_id, m.id) = illegible.unit;
    taken := array(
      select m from unnest(taken) m where coalesce(m.group_id, m.id) <> illegible.unit);
  end loop;
  return taken;
end $$;
