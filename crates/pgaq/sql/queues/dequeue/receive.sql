-- pgaq_gate.take with a wait and a condition. It runs with the caller's rights.
create or replace function pgaq_gate.receive(
  queue text, mode text, batch_size int, consumer text, wait interval, correlation text, id bigint,
  condition text, duration interval
) returns pgaq.message[] language plpgsql as $$
declare
  started constant timestamptz := clock_timestamp();
  deadline constant timestamptz := pgaq_gate.deadline(queue, wait);
  will_wait boolean;
  taken pgaq.message[];
begin
  loop
    will_wait := clock_timestamp() < deadline;
    if condition is null then
      taken :=
        pgaq_gate.take(queue, mode, batch_size, consumer, id, correlation, duration, will_wait);
    else
      taken := pgaq_gate.take_matching(
        queue, mode, batch_size, consumer, id, correlation, condition, duration);
    end if;
    exit when taken is not null or not will_wait;
    perform pgaq_gate.pause(started, deadline);
  end loop;
  return taken;
end $$;

-- How many messages a condition is tried on at a time.
create or replace function pgaq_gate.condition_page_size()
returns int language sql immutable as $$ select 50 $$;

-- A condition is the caller's SQL. So it is applied out here, with their rights, to browsed
-- messages, which are then taken by id.
create or replace function pgaq_gate.take_matching(
  queue text, mode text, batch_size int, consumer text, id bigint, correlation text,
  condition text, duration interval
) returns pgaq.message[] language plpgsql as $$
declare
  page pgaq.message[];
  m pgaq.message;
  -- For each key, a message that could not be had. Nor can any after it.
  refused jsonb := '{}'::jsonb;
  got pgaq.message[];
  taken pgaq.message[];
  bytes bigint := 0;
  keys int := 0;  -- Each key or group takes a place in the server's lock table.
begin
  perform pgaq_gate.check_batch_size(queue, batch_size);
  loop
    m := page[cardinality(page)];
    page := pgaq_gate.look(queue, pgaq_gate.condition_page_size(), consumer, id, correlation,
      m.id, m.priority, to_take => true);
    exit when cardinality(page) = 0;

    foreach m in array pgaq_gate.matching(queue, page, condition) loop
      continue when m.id > (refused ->> m.key)::bigint;
      got := pgaq_gate.take(queue, mode, 1, consumer, m.id, null, duration);
      if got is null and m.key is not null then
        refused := refused || jsonb_build_object(m.key, m.id);
      end if;
      taken := taken || got;
      bytes := bytes + coalesce(pg_column_size(got), 0);
      keys := keys + num_nonnulls((got[1]).key, (got[1]).group_id);
      if cardinality(taken) >= batch_size or bytes >= pgaq_gate.limit_of('batch_bytes')
        or keys >= pgaq_gate.limit_of('keys_in_a_batch')
      then
        return taken;
      end if;
    end loop;
  end loop;
  return taken;
end $$;
