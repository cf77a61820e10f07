-- The rows of a lane that have these ids.
--
-- At priority 0 the id is the position, unless the queue is fair. The other rows are in the index
-- of ids. On empty statistics `= any` is left out of an index's conditions, so each value is
-- probed alone.
create or replace function pgaq_store.find(q pgaq_private.queues, the_lane int, ids bigint[])
returns table (tid tid, id bigint, pos numeric, died_in int) language plpgsql stable as $$
begin
  return query
    select hit.* from (select distinct unnest(ids)) wanted (id), lateral (
      select d.ctid, d.id, d.pos, d.died_in from pgaq_store.deliveries d
      where d.lane = the_lane and d.pos = wanted.id::numeric
      union all
      select prioritised.* from (values (false), (true)) kind (gated), lateral (
        select d.ctid, d.id, d.pos, d.died_in from pgaq_store.deliveries d
        where d.track = the_lane and d.gated = kind.gated and d.id = wanted.id
          and (d.priority <> 0 or d.tenant is not null)
          and d.pos <> d.id  -- Some rows are in both places.
        offset 0) prioritised
      offset 0) hit;
end $$;

-- The positions of those rows.
create or replace function pgaq_store.positions_of(
  q pgaq_private.queues, the_lane int, ids bigint[]
) returns nummultirange language plpgsql stable as $$
begin
  return (
    select coalesce(range_agg(numrange(f.pos, f.pos + 1)), '{}')
    from pgaq_store.find(q, the_lane, ids) f);
end $$;

-- Those of these ids that no row of the lane has, or none that died in the queue `only_died_in`.
-- It makes the probes of pgaq_store.find, but stops at the first that succeeds.
create or replace function pgaq_store.missing_from(
  q pgaq_private.queues, the_lane int, ids bigint[], only_died_in int
) returns bigint[] language plpgsql stable as $$
begin
  return array(
    select wanted.id from unnest(ids) wanted (id)
    where coalesce(
      (select false from pgaq_store.deliveries d
       where d.lane = the_lane and d.pos = wanted.id::numeric
         and (only_died_in is null or d.died_in = only_died_in) limit 1),
      (select false from (values (false), (true)) kind (gated), lateral (
         select from pgaq_store.deliveries d
         where d.track = the_lane and d.gated = kind.gated and d.id = wanted.id
           and (d.priority <> 0 or d.tenant is not null)
           and (only_died_in is null or d.died_in = only_died_in) limit 1) prioritised
       limit 1),
      true));
end $$;
