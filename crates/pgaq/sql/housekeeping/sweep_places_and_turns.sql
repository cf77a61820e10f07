-- Deletes some of the places, turns and fronts of lanes that were given up. Those of the other
-- lanes are swept by whoever adds to them.
create or replace function pgaq_private.sweep_places_and_turns()
returns void language plpgsql as $$
declare
  max_rows constant int := 10000;
  source record;
begin
  for source in
    select * from (values ('leased_places', 'lane'), ('last_turns', 'lane + 0'), ('fronts', 'lane'))
      s (name, lane)
  loop
    -- Each lane costs one probe of the table's index, however many rows it has.
    execute format($sweep$
      with recursive lanes (number) as (
        select min(%2$s) from pgaq_private.%1$I
        union all
        select (select min(%2$s) from pgaq_private.%1$I where %2$s > number)
        from lanes where number is not null)
      delete from pgaq_private.%1$I where ctid = any(array(
        select gone.ctid from lanes, lateral (
          select ctid from pgaq_private.%1$I where %2$s = number for update skip locked) gone
        where pgaq_private.queue_of_lane(number) is null
        limit $1))
    $sweep$, source.name, source.lane) using max_rows;
  end loop;
end $$;
