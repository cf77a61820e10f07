-- Adds to a cursor what has been committed or has come due since it was made.
--
-- Only finished transactions and this one are probed: the rows of an open bulk load would be
-- read and discarded on every call.
--
-- It is stable so that it has one snapshot. A later one would miss a row that was leased meanwhile,
-- and yet show the next message of its key.
create or replace function pgaq_store.catch_up(the_lane int, c pgaq_private.cursor, clock timestamptz)
returns pgaq_private.cursor language plpgsql stable as $$
declare
  unfinished constant int8multirange := pgaq_private.unfinished_transactions();
  me constant bigint := txid_current_if_assigned();
  mine constant int8multirange := case when me is null then '{}' else int8multirange(int8range(me, me + 1)) end;
  writers constant int8multirange := c.unseen - unfinished + mine;
  late record;
begin
  if writers is null then
    return pgaq_store.start_afresh(the_lane, unfinished + mine, clock);
  end if;
  c.unseen := unfinished + mine;

  if not isempty(writers) then
    -- One range a priority. Rewritten rows keep old positions, so they are not bridged with new ones.
    select range_agg(span) filter (where ready) as ranges, min(first_due) filter (where not ready) as first_due,
      min(first_gated) as first_gated, sum(size) as size
    into late from (
      select numrange(min(pos), max(pos) + 1) as span, due is null or due <= clock as ready,
        min(due) as first_due, min(id) filter (where gated) as first_gated, count(*) as size
      from (
        select d.* from unnest(writers) w, lateral (
          select pos, id, priority, due, gated from pgaq_store.deliveries
          where track = the_lane and txid >= lower(w) and txid < upper(w) offset 0) d
        limit 100000) arrived
      group by pos - id, 2, case when due <= clock then id >> 7 end) spans;

    if late.size = 100000 then  -- cheaper to start again than to read them all
      return pgaq_store.start_afresh(the_lane, c.unseen, clock);
    elsif late.size > 0 then
      c.ranges := c.ranges + coalesce(late.ranges, '{}');
      c.due_from := least(c.due_from, extract(epoch from late.first_due));
      c.gated_from := least(c.gated_from, late.first_gated);
      c.trimmed_at := case when late.size <= 16 then c.trimmed_at end;
    end if;
  end if;

  if c.due_from is not null and to_timestamp(c.due_from) <= clock then
    select c.ranges + coalesce(range_agg(span), '{}'), extract(epoch from clock) into c.ranges, c.due_from from (
      select numrange(min(pos), max(pos) + 1) as span from pgaq_store.deliveries
      where track = the_lane and due >= to_timestamp(c.due_from) and due <= clock
      group by pos - id, id >> 7) spans;
  end if;
  return c;
end $$;
