create or replace function pgaq_private.floor_of(lane int) returns pgaq_private.cursor
language plpgsql stable as $$
begin
  return (select f.cursor from pgaq_private.floors f
          where f.lane = floor_of.lane and f.server_started_at = pg_postmaster_start_time()
          order by f.made_at desc limit 1);
end $$;

-- Shares a cursor that was worked out from the floor. Never pass one that came from a setting,
-- which the caller can forge.
create or replace function pgaq_private.raise_floor(lane int, c pgaq_private.cursor) returns void
language plpgsql as $$
begin
  if current_setting('transaction_isolation') = 'read committed' then
    delete from pgaq_private.floors
    where ctid = any(array(select f.ctid from pgaq_private.floors f where f.lane = raise_floor.lane for update skip locked));
    insert into pgaq_private.floors (lane, cursor) values (lane, c);
  end if;
end $$;
