-- A message is in turn if it is available, is the head of its key, and waits for no parent.
--
-- To ask that of one row after another is slow behind a large backlog. So a search reads the lane
-- in pages, and asks once a page for each key and each parent. The first page is small, since it
-- usually has what is wanted. Nothing here locks a row.

-- The start of a search of `ranges` for `wanted` messages. It is inlined.
create or replace function pgaq_store.no_page_yet(
  c pgaq_private.cursor, ranges nummultirange, wanted int
) returns pgaq_private.page language sql stable as $$
  -- The first few rows may be in the hands of other workers.
  select row(null, ranges, pgaq_private.known_blocked(c), wanted + 2)::pgaq_private.page
$$;

-- The page that follows `page`. The search is over when its `rest` is empty. With `any_member`, a
-- row counts as in turn although it is not the head of its key, which is a group's.
create or replace function pgaq_store.next_page(
  the_lane int, c pgaq_private.cursor, page pgaq_private.page,
  pattern text, any_member boolean, clock timestamptz
) returns pgaq_private.page language plpgsql stable as $$
declare
  growth constant int := 4;
  max_size constant int := 4096;
  gated_ids constant int8multirange := pgaq_private.gated_ids(c);
  within nummultirange := page.rest;
  last_pos numeric;
begin
  -- 1. Skip what the cursor knows to be blocked. To check that has a cost, so it is put off until
  --    all that lies before has been read.
  if page.rest && page.unchecked then
    within := page.rest * nummultirange(numrange(null, lower(page.unchecked)));
    if isempty(within) then
      c := pgaq_private.check_known_blocked(c);
      page.rest := page.rest - pgaq_private.known_blocked(c);
      page.unchecked := '{}';
      within := page.rest;
    end if;
  end if;

  -- 2. Read the rows, and keep those that are in turn.
  with read as materialized (
    select d.* from unnest(within) r, lateral (
      select ctid as tid, id, pos, gated, case when gated then key end as key,
        pgaq_private.is_marked(xmax) as is_marked,
        pgaq_private.is_available(due, expires_at, clock) as is_available
      from pgaq_store.deliveries
      where lane = the_lane and pos >= lower(r) and pos < upper(r)
        and (pattern is null or correlation like pattern)
      order by pos limit page.size) d
    limit page.size
  ), heads as materialized (
    select * from read
    where is_available and (key is null or any_member or id in (
      select h.id
      from (select distinct key from read where is_available and key is not null) k,
        pgaq_store.key_head(the_lane, k.key, gated_ids, clock) h))
  )
  select
    array(
      select row(tid, id, pos, key, is_marked)::pgaq_private.candidate from heads
      where not gated or id not in (
        select message_id
        from pgaq_private.awaited_parents(array(select id from heads where gated)))
      order by pos),
    (select max(pos) from read having count(*) = page.size)
  into page.candidates, last_pos;

  -- 3. Go on after a page that was full, and else after all that it had to read.
  if last_pos is null then
    page.rest := page.rest - within;
  else
    page.rest := page.rest * nummultirange(numrange(last_pos + 1, null));
    page.size := least(page.size * growth, max_size);
  end if;
  return page;
end $$;
