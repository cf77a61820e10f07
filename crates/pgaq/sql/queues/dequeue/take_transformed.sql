-- A take for a subscriber that has a transformation. The messages are held while it is applied, so
-- that one on which it fails can be moved to the exception queue.
create or replace function pgaq_private.take_transformed(
  q pgaq_private.queues, c pgaq_private.consumers, batch_size int, mode text, id bigint,
  correlation text, duration interval, will_wait boolean
) returns pgaq.message[] language plpgsql as $$
declare
  -- If it fails on every message, one call does not work through the whole lane.
  most_rejected constant int := 1000;
  rejected int := 0;
  held pgaq.message[];
  made pgaq.message[];
begin
  while made is null and rejected < most_rejected loop
    held := pgaq_private.take_or_charge_nothing(q, c.lane, batch_size,
      case mode when 'remove' then 'hold' else mode end, id, correlation, duration, will_wait);
    exit when held is null;
    made := pgaq_private.transformed(q, c, held);
    rejected := rejected + cardinality(held);
  end loop;

  if mode = 'remove' and made is not null then
    perform pgaq_store.acknowledge(q, c.lane, array(select m.receipt from unnest(made) m));
    made := array(select jsonb_populate_record(m, '{"receipt": null}') from unnest(made) m);
  end if;
  return made;
end $$;

-- Held messages as the transformation makes them. One on which it fails dies as 'rejected'.
create or replace function pgaq_private.transformed(
  q pgaq_private.queues, c pgaq_private.consumers, held pgaq.message[]
) returns pgaq.message[] language plpgsql as $$
declare
  m pgaq.message;
  made pgaq.message[];
begin
  foreach m in array held loop
    begin
      m.payload := coalesce(pgaq_private.evaluate(
        c.compiled_transformation, m.payload, m.headers, m.priority, m.correlation), 'null');
      m.bytes := null;
      made := made || m;
    exception
      when data_exception or integrity_constraint_violation
        or syntax_error_or_access_rule_violation or plpgsql_error
    then
      perform pgaq_store.give_back(
        q, c.lane, array[m.receipt], 'the transformation failed: ' || sqlerrm, 'rejected', null);
    end;
  end loop;
  return made;
end $$;
