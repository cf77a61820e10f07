-- A floor is a cursor that is shared through a table. A connection that has no cursor of its own
-- starts from it, and so does not walk all that the lane has ever held.

-- The lane's newest floor, or null. With `max_enqueued`, it is null too if more messages than that
-- have been enqueued since, in any queue.
create or replace function pgaq_private.floor_of(lane int, max_enqueued int default null)
returns pgaq_private.cursor language plpgsql stable as $$
begin
  return (
    select case when max_enqueued is null
      or pgaq_private.last_message_id() - f.last_id <= max_enqueued then f.cursor end
    from pgaq_private.floors f
    where f.lane = floor_of.lane and f.server_started_at = pg_postmaster_start_time()
    order by f.made_at desc limit 1);
end $$;

-- Shares a cursor that was worked out from the floor. Never pass one that came from the
-- connection's own state, which the caller can forge.
create or replace function pgaq_private.raise_floor(lane int, c pgaq_private.cursor)
returns void language plpgsql as $$
begin
  -- Under an old snapshot, to delete a floor that another has replaced would fail the caller.
  if not pgaq_private.reads_committed() or current_setting('transaction_read_only')::boolean then
    return;
  end if;
  delete from pgaq_private.floors where ctid = any(array(
    select f.ctid from pgaq_private.floors f
    where f.lane = raise_floor.lane for update skip locked));
  insert into pgaq_private.floors (lane, cursor, last_id)
  values (lane, c, pgaq_private.last_message_id());
end $$;

-- The floor from which a connection starts when its cursor, `lapsed`, is missing or too old: the
-- shared one, or its private one if that is newer. See session/private_floors.sql.
create or replace function pgaq_private.starting_floor(lane int, lapsed pgaq_private.cursor)
returns pgaq_private.cursor language plpgsql as $$
declare
  shared constant pgaq_private.cursor := pgaq_private.floor_of(lane);
  private pgaq_private.cursor;
begin
  if pgaq_private.keeps_cursor_for(lane) then
    private := pgaq_private.private_floor(lane);
  end if;
  if private.trimmed_at is null then
    return shared;
  end if;

  -- A cursor that is as new as the private floor shows that this connection commits after all. It
  -- should then keep up the shared floor, which helps others too.
  if shared.trimmed_at >= private.trimmed_at
    or (lapsed.trimmed_at >= private.trimmed_at and pgaq_private.reads_committed())
  then
    perform pgaq_private.drop_private_floor(lane);
    return shared;
  end if;
  return private;
end $$;

-- Deletes floors of lanes that were given up, and of an earlier run of the server.
create or replace function pgaq_private.sweep_floors()
returns void language plpgsql as $$
declare
  start constant int :=
    (select pgaq_private.sweep_start(min(lane), max(lane)) from pgaq_private.floors);
begin
  delete from pgaq_private.floors where ctid = any(array(
    select ctid from pgaq_private.floors
    where ctid = any(array(
        select ctid from pgaq_private.floors
        where lane >= start order by lane limit pgaq_private.sweep_size()))
      and (server_started_at <> pg_postmaster_start_time()
        or pgaq_private.queue_of_lane(lane) is null)
    for update skip locked));
end $$;
