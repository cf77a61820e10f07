-- The prepared statement pgaq_floor_LANE: a floor that only this connection uses.
--
-- Many pools end every empty dequeue with ROLLBACK, which undoes both the cursor and the floor that
-- it made. With no daemon, each poll would then pass the same delayed or blocked rows again. A
-- prepared statement is the one place where a connection can keep a text through a rollback.
--
-- A caller can prepare anything under that name. So the statement is read and never executed, and
-- nothing that other connections rely on may be worked out from it.

-- The lane's private floor, or null.
create or replace function pgaq_private.private_floor(lane int)
returns pgaq_private.cursor language plpgsql as $$
begin
  return (
    select convert_from(decode(split_part(statement, '''', 2), 'hex'), 'UTF8')::pgaq_private.cursor
    from pg_prepared_statements where name = 'pgaq_floor_' || lane);
end $$;

-- Says whether there was one.
create or replace function pgaq_private.drop_private_floor(lane int)
returns boolean language plpgsql as $$
begin
  if not exists (select from pg_prepared_statements where name = 'pgaq_floor_' || lane) then
    return false;
  end if;
  execute format('deallocate %I', 'pgaq_floor_' || lane);
  return true;
end $$;

-- The cursor must stay true if this transaction rolls back, and there must be no private floor yet.
create or replace function pgaq_private.save_private_floor(lane int, c pgaq_private.cursor)
returns void language plpgsql as $$
begin
  execute format('prepare %I as select %L',
    'pgaq_floor_' || lane, encode(convert_to(c::text, 'UTF8'), 'hex'));
end $$;
