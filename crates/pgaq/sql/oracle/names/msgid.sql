-- Oracle's message ids have 16 bytes. Here they are a tag of this database and pgaq's own id, so an
-- id from another database finds no message. A message from Oracle keeps its id, in a header.
--
-- Release 0.1.0 had one tag for all databases, and the ids that it gave out keep that.
create or replace function pgaq_oracle.first_tag() returns bytea
immutable return e'\\x7067617100000000'::bytea;

do $$
begin
  execute format(
    'create or replace function pgaq_oracle.database_tag() returns bytea '
    'immutable return %L::bytea',
    (select int8send(seqstart) from pg_sequence
     where seqrelid = 'pgaq_oracle.database_tag'::regclass));
  execute format(
    'create or replace function pgaq_oracle.first_tagged_id() returns bigint immutable return %s',
    (select seqstart from pg_sequence where seqrelid = 'pgaq_oracle.first_tagged_id'::regclass));
end $$;

create or replace function pgaq_oracle.msgid(id bigint)
returns bytea language sql immutable as $$
  select case
    when id < pgaq_oracle.first_tagged_id() then pgaq_oracle.first_tag()
    else pgaq_oracle.database_tag()
  end || int8send(id)
$$;

-- A copy that was propagated is a new message, though it has the headers of the old.
create or replace function pgaq_oracle.msgid(id bigint, original_id bigint, headers jsonb)
returns bytea language sql immutable as $$
  select coalesce(
    case when original_id is null then decode(headers #>> '{aq,msgid}', 'hex') end,
    pgaq_oracle.msgid(id))
$$;

-- The id that a message had in the queue that it was propagated from.
create or replace function pgaq_oracle.original_msgid(m pgaq.message)
returns bytea language sql immutable as $$
  select case
    when m.original_id is null then decode(m.headers #>> '{aq,original_msgid}', 'hex')
    when m.original_queue = m.headers #>> '{aq,origin,queue}' then coalesce(
      decode(m.headers #>> '{aq,msgid}', 'hex'),
      decode(m.headers #>> '{aq,origin,tag}', 'hex') || int8send(m.original_id))
    else pgaq_oracle.msgid(m.original_id)
  end
$$;

-- What a message that may be propagated says of where it began, for pgaq_oracle.original_msgid.
-- Null for a queue that has no route.
create or replace function pgaq_oracle.origin(queue text)
returns jsonb language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
  return (
    select jsonb_build_object('queue', q.name, 'tag', encode(pgaq_oracle.database_tag(), 'hex'))
    from pgaq_private.queues q join pgaq_private.consumers c on c.queue_id = q.id
    where q.name = queue and c.address is not null and pgaq_private.may(q.rights, 'any')
    limit 1);
end $$;

-- pgaq's own id, or null for bytes that are the id of no message here.
create or replace function pgaq_oracle.native_id(msgid bytea)
returns bigint language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
  own constant bigint := case
    when length(msgid) = 16 then ('x' || encode(substr(msgid, 9), 'hex'))::bit(64)::bigint
  end;
begin
  if pgaq_oracle.msgid(own) = msgid then
    return own;
  end if;
  return (select max(i.id) from pgaq_oracle.imported i where i.msgid = native_id.msgid);
end $$;
