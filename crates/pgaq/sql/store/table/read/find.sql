-- The rows of a lane with these ids. At priority 0 the id is the position; the rest have an index.
-- On empty statistics `= any` is left out of an index's conditions, so each value is probed alone.
create or replace function pgaq_store.find(q pgaq_private.queues, the_lane int, ids bigint[])
returns table (tid tid, id bigint, pos numeric, died_in int) language plpgsql stable as $$
begin
  return query
    select hit.* from (select distinct unnest(ids)) wanted (id), lateral (
      select d.ctid, d.id, d.pos, d.died_in from pgaq_store.deliveries d where d.lane = the_lane and d.pos = wanted.id::numeric
      union all
      select s.* from (values (false), (true)) kind (gated), lateral (
        select d.ctid, d.id, d.pos, d.died_in from pgaq_store.deliveries d
        where d.track = the_lane and d.gated = kind.gated and d.id = wanted.id and d.priority <> 0 and d.pos <> d.id offset 0) s
      offset 0) hit;
end $$;

create or replace function pgaq_store.positions_of(q pgaq_private.queues, the_lane int, ids bigint[]) returns nummultirange
language plpgsql stable as $$
begin
  return (select coalesce(range_agg(numrange(f.pos, f.pos + 1)), '{}') from pgaq_store.find(q, the_lane, ids) f);
end $$;
