-- A connection cannot drop a setting, and up to PostgreSQL 15 it sorts them all for each new one.
-- So past 32 lanes, only a slow one gets a cursor.
create or replace function pgaq_private.has_many_cursors() returns boolean
language sql stable as $$ select current_setting('pgaq.cursors', true) is not distinct from '32' $$;

-- Whether to make a cursor for a lane that has had none.
create or replace function pgaq_private.admit_cursor(took interval) returns boolean
language plpgsql as $$
begin
  if pgaq_private.has_many_cursors() then
    return took > interval '2 ms';
  end if;
  return set_config('pgaq.cursors', (coalesce(nullif(current_setting('pgaq.cursors', true), '')::int, 0) + 1)::text, false) is not null;
end $$;
