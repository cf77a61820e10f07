-- Those of q's first `max_rows` dead letters that pass the filters and have one of the `ids`, if
-- any are given. A row of nulls says that there are more than were looked at.
create or replace function pgaq_private.matching_dead(
  q pgaq_private.queues, in_ring boolean, ids bigint[], f pgaq_private.search, max_rows int
) returns table (id bigint, death pgaq_private.death) language plpgsql as $$
begin
  if max_rows < 1 then
    raise exception 'queue "%": max_rows must be at least 1', q.name
      using errcode = 'AQ006', hint = 'Pass null to look at all.';
  end if;
  return query
    select m.id, m.death from pgaq_private.exception_queues_of(q) e,
      pgaq_store.dead_letters_of(e, q.id,
        case when ids is null then pgaq_private.all_positions()
          else pgaq_store.positions_of(e, e.lane, ids) end,
        f, max_rows) m
    union all
    select ((u.hit).message).id, (u.hit).death from (
      select hit from pgaq_private.search_queue(q, f.dead_consumer, f) where not in_ring
      union all
      select hit from pgaq_private.search_ring(q, f.dead_consumer, f) where in_ring) u
    where (((u.hit).message).id = any(ids)) is not false;
end $$;
