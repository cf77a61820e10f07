-- pgaq.cursor_LANE and pgaq.window_LANE: where the connection looks next in a lane.
-- pgaq.cursors: how many lanes the connection has such settings for.
--
-- They are settings so that they roll back with the takes that they reflect. A caller can forge
-- them, so nothing that other connections rely on may be worked out from them.

create or replace function pgaq_private.saved_cursor(lane int)
returns pgaq_private.cursor language sql stable as $$
  select nullif(current_setting('pgaq.cursor_' || lane::text, true), '')::pgaq_private.cursor
$$;

-- The window as text: null if the connection keeps no settings for this lane, empty if the window
-- is closed.
create or replace function pgaq_private.saved_window(lane int)
returns text language sql stable as $$
  select current_setting('pgaq.window_' || lane::text, true)
$$;

create or replace function pgaq_private.keeps_cursor_for(lane int)
returns boolean language sql stable as $$
  select current_setting('pgaq.cursor_' || lane::text, true) is not null
$$;

-- ROLLBACK PREPARED undoes takes and yet keeps settings. So where transactions can be prepared,
-- one that `had_written`, and so may have taken messages, keeps its cursor to itself.
create or replace function pgaq_private.save_cursor(
  lane int, c pgaq_private.cursor, w pgaq_private.window, had_written boolean
) returns void language plpgsql as $$
declare
  is_local constant boolean := had_written and current_setting('max_prepared_transactions') <> '0';
begin
  if is_local then
    perform set_config('pgaq.cursor_' || lane, '', false);
  end if;
  perform set_config('pgaq.cursor_' || lane, c::text, is_local),
    set_config('pgaq.window_' || lane, coalesce(w::text, ''), is_local);
end $$;

-- Until this transaction ends, or saves a new cursor.
create or replace function pgaq_private.close_window(lane int)
returns text language sql as $$
  select set_config('pgaq.window_' || lane::text, '', true)
$$;

-- A connection cannot drop a setting, and up to PostgreSQL 15 it sorts them all for each new one.
-- So it keeps cursors for its first 32 lanes, and after those only where a dequeue was slow.
create or replace function pgaq_private.has_many_cursors()
returns boolean language sql stable as $$
  select current_setting('pgaq.cursors', true) is not distinct from '32'
$$;

-- Whether the connection may keep a cursor for one more lane, in which a dequeue `took` this long.
-- If it may, that lane is counted.
create or replace function pgaq_private.admit_cursor(took interval)
returns boolean language plpgsql as $$
declare
  slow constant interval := interval '2 ms';
  kept constant int := coalesce(nullif(current_setting('pgaq.cursors', true), '')::int, 0);
begin
  if pgaq_private.has_many_cursors() then
    return took > slow;
  end if;
  perform set_config('pgaq.cursors', (kept + 1)::text, false);
  return true;
end $$;
