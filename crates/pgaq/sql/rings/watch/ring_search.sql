-- As pgaq_store.search, for what a ring's reader has not read. A message's place is its position.
-- A last row with no hit says where to go on from.
create or replace function pgaq_private.ring_search(
  q pgaq_private.queues, lane int, f pgaq_private.search
) returns table (place numeric, hit pgaq_private.inspection, looked_at int) language plpgsql as $$
declare
  page_size constant int := 100;
  -- How many positions to cover between two looks at the clock. A ring has no index on id or
  -- correlation, but can pass over many messages by those without building them.
  stride constant int := case when f.id is null and f.correlation is null then 100 else 10000 end;
  r constant pgaq_private.rings := pgaq_private.ring_of(q);
  progress record;
  remaining int8multirange;
  stretch int8multirange;
  size int;
  page pgaq.message[];
  m pgaq.message;
  start bigint;
  reached bigint;
  hits int := 0;
begin
  select * into progress from pgaq_private.ring_progress(q, r, lane);
  reached := least(greatest(f.after, 0), pgaq_private.ring_head(r));
  remaining := progress.live * pgaq_private.span(reached + 1, null);
  start := lower(remaining);

  while not isempty(remaining) loop
    reached := lower(remaining) + stride - 1;
    stretch := remaining * pgaq_private.span(null, reached);
    size := pgaq_private.ring_batch_that_fits(r, lane, stretch, page_size, f.id, f.correlation);
    page := pgaq_private.ring_fetch(r, lane, stretch, size, f.id, f.correlation);
    foreach m in array page loop
      continue when pgaq_private.reads_as(f, q.id, null, false,
        m.id, m.original_id, m.correlation, m.key, m.payload, m.bytes, m.headers) is not true;
      place := m.receipt::numeric;
      hit.failures := pgaq_private.ring_failures(
        progress.unread, progress.tries, progress.dead_run, m.receipt::bigint);
      hit.message := pgaq_private.with_attempt(m, hit.failures + 1);
      hit.state := pgaq_private.ring_message_state();
      hits := hits + 1;
      return next;
    end loop;
    exit when f.id is not null and hits > 0;

    reached := coalesce((page[size]).receipt::bigint, reached);
    remaining := remaining * pgaq_private.span(reached + 1, null);
    if not isempty(remaining) and (hits > f.max_rows or clock_timestamp() > f.deadline) then
      return query select reached::numeric, null::pgaq_private.inspection,
        (reached - start + 1)::int;
      exit;
    end if;
  end loop;
end $$;
