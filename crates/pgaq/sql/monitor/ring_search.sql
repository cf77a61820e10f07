-- As pgaq_store.t1_search, for what a ring's reader has not read. A message's place is its position.
create or replace function pgaq_private.ring_search(q pgaq_private.queues, lane int, f pgaq_private.search)
returns table (place numeric, hit pgaq_private.inspection) language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(q);
  head constant bigint := pgaq_private.ring_head(r);
  -- A ring has no index on either, but can pass over many messages without building them.
  stride constant int := case when f.id is null and f.correlation is null then 100 else 10000 end;
  spent constant bigint[] := array(select (s.message).id from pgaq_private.ring_spent(q) s where s.lane = ring_search.lane);
  unread int8multirange;
  reached bigint;
  fetched pgaq.message[];
  m pgaq.message;
  hits int := 0;
begin
  select e.unread * pgaq_private.span(least(greatest(f.after, 0), head)::bigint + 1, head) into unread from pgaq_private.ring_reader(r, lane) e;
  while not isempty(unread) loop
    reached := lower(unread) + stride - 1;
    fetched := pgaq_private.ring_fetch(r, lane, unread * pgaq_private.span(null, reached), 100, id => f.id, correlation => f.correlation);
    foreach m in array fetched loop
      continue when m.id = any(spent) or not pgaq_private.mentions(f.needle, m.payload, m.bytes, m.headers, m.correlation, m.key);
      place := m.receipt::numeric;
      hit := row(m, 'ready', 0, null, null);
      hits := hits + 1;
      return next;
    end loop;
    exit when f.id is not null and hits > 0;
    reached := coalesce((fetched[100]).receipt::bigint, reached);
    unread := unread * pgaq_private.span(reached + 1, null);
    if not isempty(unread) and (hits > f.max_rows or clock_timestamp() > f.deadline) then
      return query select reached::numeric, null::pgaq_private.inspection;
      exit;
    end if;
  end loop;
end $$;
