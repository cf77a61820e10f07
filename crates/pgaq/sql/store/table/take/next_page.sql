-- A message is in turn if it is available, is the head of its key, and waits for no parent.
--
-- To ask that of one row after another is slow behind a large backlog. So a search reads the lane
-- in pages, and asks once a page for each key and each parent. The first page has only as many
-- rows as are wanted, since those will usually do.
-- Nothing here locks a row.

-- The start of a search of `ranges` for `wanted` messages. It is inlined.
create or replace function pgaq_store.no_page_yet(
  c pgaq_private.cursor, ranges nummultirange, wanted int
) returns pgaq_private.page language sql stable as $$
  select row(null, ranges, pgaq_private.known_blocked(c), wanted)::pgaq_private.page
$$;

-- The page that follows `page`. The search is over when its `rest` is empty. With `any_member`, a
-- row counts as in turn although it is not the head of its key, which is a group's.
create or replace function pgaq_store.next_page(
  the_lane int, c pgaq_private.cursor, page pgaq_private.page,
  pattern text, any_member boolean, clock timestamptz
) returns pgaq_private.page language plpgsql stable as $$
declare
  growth constant int := 8;
  max_size constant int := 4096;
  within nummultirange := page.rest;
  read record;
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
  if page.size = 1 then
    read := pgaq_store.read_one_in_turn(the_lane, c, within, pattern, any_member, clock);
  else
    read := pgaq_store.read_in_turn(the_lane, c, within, page.size, pattern, any_member, clock);
  end if;
  page.candidates := read.candidates;

  -- 3. Go on after a page that was full, and else after all that it had to read.
  if read.last_pos is null then
    page.rest := page.rest - within;
  else
    page.rest := page.rest * nummultirange(numrange(read.last_pos + 1, null));
    page.size := least(page.size * growth, max_size);
  end if;
  return page;
end $$;

-- The first `size` rows within these ranges that match the pattern. It is inlined.
create or replace function pgaq_store.page_rows(
  the_lane int, within nummultirange, size int, pattern text, clock timestamptz
) returns table (
  tid tid, id bigint, pos numeric, key text, is_marked boolean, gated boolean, is_available boolean
) language sql stable as $$
  select d.* from unnest(within) r, lateral (
    select s.ctid, s.id, s.pos, case when s.gated then s.key end, pgaq_private.is_marked(s.xmax),
      s.gated, pgaq_private.is_available(s.due, s.expires_at, clock)
    from pgaq_store.deliveries s
    where s.lane = the_lane and s.pos >= lower(r) and s.pos < upper(r)
      and (pattern is null or s.correlation like pattern)
    order by s.pos limit size) d
  limit size
$$;

-- Those of a page's rows that are in turn, and the position of its last row if it was full.
create or replace function pgaq_store.read_in_turn(
  the_lane int, c pgaq_private.cursor, within nummultirange, size int,
  pattern text, any_member boolean, clock timestamptz,
  out candidates pgaq_private.candidate[], out last_pos numeric
) language plpgsql stable as $$
declare
  gated_ids constant int8multirange := pgaq_private.gated_ids(c);
begin
  with read as materialized (
    select * from pgaq_store.page_rows(the_lane, within, size, pattern, clock)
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
    (select max(pos) from read having count(*) = size)
  into candidates, last_pos;
end $$;

-- The same for a page of one row, which is the commonest. The statement above is costly to start.
create or replace function pgaq_store.read_one_in_turn(
  the_lane int, c pgaq_private.cursor, within nummultirange,
  pattern text, any_member boolean, clock timestamptz,
  out candidates pgaq_private.candidate[], out last_pos numeric
) language plpgsql stable as $$
declare
  gated_ids constant int8multirange := pgaq_private.gated_ids(c);
  m record;
begin
  select *, key is null or any_member
    or id = (select h.id from pgaq_store.key_head(the_lane, r.key, gated_ids, clock) h) as is_head
  into m from pgaq_store.page_rows(the_lane, within, 1, pattern, clock) r;

  last_pos := m.pos;
  if m.is_available and m.is_head and not (m.gated and pgaq_private.is_blocked(m.id)) then
    candidates := array[row(m.tid, m.id, m.pos, m.key, m.is_marked)::pgaq_private.candidate];
  else
    candidates := '{}';
  end if;
end $$;
