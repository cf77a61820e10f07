-- The cursor of a take by id or by correlation, caught up to `clock`.
--
-- Such a take passes over messages that are ready, so it cannot advance the lane's cursor. An index
-- leads it to its rows, but also to all their dead forerunners. So a selection that is used
-- repeatedly gets a cursor of its own, which speaks only of the rows that match.
create or replace function pgaq_store.open_selective_cursor(
  the_lane int, only_id bigint, pattern text, clock timestamptz
) returns pgaq_private.cursor language plpgsql as $$
declare
  -- Beside the usual renewals, one in this many takes, whose batches may have been large.
  renew_every constant int := 20;
  selection constant text :=
    the_lane || case when only_id is null then ' like ' || pattern else ' by id' end;
  saved record;
  c pgaq_private.cursor;
begin
  -- 1. A take by id needs a cursor only to find the head of its message's key.
  if only_id is not null then
    c.unseen := pgaq_private.unfinished_transactions() + pgaq_private.own_transaction();
    c.gated_from := 0;
    perform from pgaq_store.deliveries where track = the_lane and gated and id = only_id;
    if not found then
      return c;
    end if;
  end if;

  -- 2. No index serves a pattern with wildcards, so that starts from the lane's cursor. It stays
  --    with that one while rows are set aside, or it would read the backlog behind busy keys.
  saved := pgaq_private.saved_selection(selection);
  c := saved.c;
  if c.unseen is null and only_id is null and not pgaq_private.is_literal(pattern) then
    c := pgaq_store.open_cursor(the_lane, null, null, clock);
    if pgaq_private.sets_rows_aside(c) then
      return c;
    end if;
    c.trimmed_at := null;
  else
    c := pgaq_store.catch_up(the_lane, c, clock, selective => true);
  end if;

  -- 3. Many selections are used once only, as for the reply to a request. Those are just listed.
  if not saved.is_known then
    perform pgaq_private.save_selection(selection, null);
  elsif random() * renew_every < 1 or pgaq_private.cursor_is_stale(c, clock) then
    c := pgaq_store.narrow_to_selection(the_lane, c, only_id, pattern, clock);
    perform pgaq_private.save_selection(selection, c);
  end if;
  return c;
end $$;

-- What pgaq_store.trim is to the lane's cursor.
create or replace function pgaq_store.narrow_to_selection(
  the_lane int, c pgaq_private.cursor, only_id bigint, pattern text, clock timestamptz
) returns pgaq_private.cursor language plpgsql as $$
declare
  -- So many matches may be held by other workers without keeping the cursor back.
  matches constant int := 16;
begin
  if only_id is null then
    c.ranges := pgaq_private.coarsen(pgaq_store.first_matches(
      the_lane, c.ranges, pattern, matches, pgaq_private.due_horizon(c, clock)));
    c.due_from := pgaq_store.next_due_from(the_lane, c, clock);
  else
    c.ranges := '{}';
    c.due_from := null;
  end if;
  if c.gated_from is not null then
    c := pgaq_store.narrow_gated_ids(the_lane, c, coalesce(only_id, lower(c.ranges)));
  end if;
  c.trimmed_at := extract(epoch from clock);
  return c;
end $$;
