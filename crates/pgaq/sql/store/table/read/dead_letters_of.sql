-- The first `max_rows` dead letters of the queue `origin` within these ranges of exception queue q,
-- less those that do not pass the filters. A last row of nulls says that there are more.
create or replace function pgaq_store.dead_letters_of(
  q pgaq_private.queues, origin int, ranges nummultirange, f pgaq_private.search, max_rows int
) returns table (id bigint, death pgaq_private.death) language plpgsql stable as $$
begin
  return query
    select (d).id, (d).death from (
      select case when (row_number() over () > max_rows) is not true then s.d end as d
      from unnest(ranges) r, lateral (
        select s::pgaq_private.delivery as d from pgaq_store.deliveries s
        where track = q.lane and died_in = origin and pos >= lower(r) and pos < upper(r)
        order by pos offset 0) s
      limit max_rows + 1::bigint) first_rows
    where (d).id is null or pgaq_store.is_sought_dead_row(f, d);
end $$;

create or replace function pgaq_store.is_sought_dead_row(
  f pgaq_private.search, d pgaq_private.delivery
) returns boolean language sql stable as $$
  select pgaq_private.died_as(f, d.died_in, d.id, d.death)
    and pgaq_private.reads_as(f, d.died_in, (d.death).consumer, true,
      d.id, d.original_id, d.correlation, d.key, d.payload, d.bytes, d.headers)
$$;
