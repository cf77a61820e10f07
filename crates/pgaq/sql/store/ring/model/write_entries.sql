-- Inserts those of the entries that lie from `start` to before `stop`, which is one lap of one
-- segment. A null segment is one that is closed, and then the spill table must do. It says
-- whether there were any.
create or replace function pgaq_store.rN_write_entries(
  ring_id int, side text, segment int, entries pgaq_private.ring_entry[], start bigint, stop bigint
) returns boolean language plpgsql as $$
begin
  -- <each segment>
  if segment = 0 and side = 'main' then
    insert into pgaq_store.rN_main_0
    select * from unnest(entries) where pos >= start and pos < stop;
    return found;
  end if;
  -- </each segment>
  -- <if alternate>
  -- <each segment>
  if segment = 0 then
    insert into pgaq_store.rN_alternate_0
    select * from unnest(entries) where pos >= start and pos < stop;
    return found;
  end if;
  -- </each segment>
  -- </if alternate>
  insert into pgaq_store.rN_spill select * from unnest(entries) where pos >= start and pos < stop;
  return found;
end $$;
