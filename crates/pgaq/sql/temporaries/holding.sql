-- A temporary queue or subscriber lasts while some connection shares its advisory lock. The server
-- frees that lock when the connection ends, however it ends, so a crash needs no timeout.

-- Temporary names are set apart, since roles that may create nothing else choose them.
create or replace function pgaq_private.check_temporary_name(name text)
returns void language plpgsql immutable as $$
begin
  if starts_with(name, 'temporary.') is not true then
    raise exception '"%" is no name for something temporary',
      left(name, pgaq_gate.limit_of('name_length'))
      using errcode = 'AQ006', hint = 'Begin it with "temporary.".';
  end if;
end $$;

-- The id of a temporary queue, or with a consumer's name of a temporary subscriber; else null.
create or replace function pgaq_private.temporary_id(queue text, consumer text)
returns int language sql stable as $$
  select t.id
  from pgaq_private.temporaries t
    join pgaq_private.queues q on q.id = t.queue_id
    left join pgaq_private.consumers c on c.id = t.consumer_id
  where q.name = queue and c.name is not distinct from consumer
$$;

create or replace function pgaq_private.holds_temporary(id int)
returns boolean language sql as $$
  select exists (
    select from pg_locks
    where locktype = 'advisory' and pid = pg_backend_pid() and mode = 'ShareLock'
      and classid = pgaq_private.lock_class('temporary') and objid = id and objsubid = 2)
$$;

-- Has this connection hold it, and says whether it is there. It may have been dropped while the
-- lock was waited for.
create or replace function pgaq_private.hold_temporary(id int)
returns boolean language plpgsql strict as $$
begin
  if not pgaq_private.holds_temporary(id) then
    perform pg_advisory_lock_shared(pgaq_private.lock_class('temporary'), id);
  end if;
  if exists (select from pgaq_private.temporaries t where t.id = hold_temporary.id) then
    return true;
  end if;
  perform pg_advisory_unlock_shared(pgaq_private.lock_class('temporary'), id);
  return false;
end $$;

create or replace function pgaq_private.add_temporary(queue_id int, consumer_id int)
returns void language plpgsql as $$
declare
  new_id int;
begin
  insert into pgaq_private.temporaries (queue_id, consumer_id) values (queue_id, consumer_id)
  returning id into new_id;
  perform pgaq_private.hold_temporary(new_id);
end $$;
