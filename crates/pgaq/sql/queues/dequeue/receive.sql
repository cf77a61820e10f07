-- pgaq_gate.take with a wait and a condition. The condition is the caller's SQL, so it is applied
-- out here, with their rights, to browsed messages, which are then taken by id.
create or replace function pgaq_gate.receive(
  queue text, mode text, batch_size int, consumer text, wait interval, correlation text, id bigint, condition text, duration interval
) returns pgaq.message[] language plpgsql as $$
declare
  started constant timestamptz := clock_timestamp();
  deadline constant timestamptz := pgaq_gate.deadline(queue, wait);
  page pgaq.message[];
  m pgaq.message;
  refused jsonb;  -- for each key, a message that could not be had: nor can any after it
  got pgaq.message[];
  taken pgaq.message[];
begin
  loop
    if condition is null then
      taken := pgaq_gate.take(queue, mode, batch_size, consumer, id, correlation, duration);
    else
      perform pgaq_gate.check_batch_size(queue, batch_size);
      page := null;
      refused := '{}';
      <<pages>> loop
        m := page[cardinality(page)];
        page := pgaq_gate.look(queue, 50, consumer, id, correlation, m.id, m.priority, to_take => true);
        foreach m in array pgaq_gate.matching(queue, page, condition) loop
          continue when m.id > (refused ->> m.key)::bigint;
          got := pgaq_gate.take(queue, mode, 1, consumer, m.id, null, duration);
          if got is null and m.key is not null then
            refused := refused || jsonb_build_object(m.key, m.id);
          end if;
          taken := taken || got;
          exit pages when cardinality(taken) >= batch_size;
        end loop;
        exit when cardinality(page) < 50;
      end loop;
    end if;
    exit when taken is not null or not pgaq_gate.pause(started, deadline);
  end loop;
  return taken;
end $$;
