-- The type that stores payloads of one of Oracle's. A schema that does not hold the type is left
-- out, since converted code often keeps all its types in one.
create or replace function pgaq_oracle.payload_type(written text)
returns regtype language plpgsql stable as $$
declare
  parts constant text[] := pgaq_oracle.name_parts(written);
  type constant regtype := case parts[2]
    when 'raw' then 'bytea'::regtype
    when 'json' then 'jsonb'::regtype
    when 'xmltype' then 'pgaq_oracle.xml_payload'::regtype
    when 'jms' then 'sys.aq$_jms_message'::regtype
    else coalesce(
      to_regtype(quote_ident(parts[1]) || '.' || quote_ident(parts[2])),
      to_regtype(quote_ident(parts[2])),
      to_regtype('sys.' || quote_ident(parts[2])))
  end;
begin
  if type is null then
    raise exception 'payload type % does not exist', written
      using errcode = 'undefined_object',
        hint = 'Name a composite type, RAW, JSON, SYS.XMLTYPE, SYS.ANYDATA or a JMS type.';
  end if;
  return type;
end $$;

-- The type that stores a variable of this one.
create or replace function pgaq_oracle.stored_type(type regtype)
returns regtype language sql stable as $$
  select case
    when type in ('xml'::regtype, 'sys.xmltype'::regtype) then 'pgaq_oracle.xml_payload'::regtype
    when type = 'json'::regtype then 'jsonb'::regtype
    else type
  end
$$;

-- Raises 25215 unless a variable of type `given` can stand for a `wanted`. A null type passes.
create or replace function pgaq_oracle.check_payload_type(queue text, wanted regtype, given regtype)
returns void language plpgsql stable as $$
declare
  is_kind_of_jms constant boolean :=
    wanted = 'sys.aq$_jms_message'::regtype and pgaq_oracle.jms_kind(given) is not null;
begin
  if pgaq_oracle.stored_type(given) <> wanted and not is_kind_of_jms then
    perform pgaq_oracle.fail(25215,
      format('the payload is a %s, and queue "%s" needs a %s', given, queue, wanted),
      'Pass a variable of that type, or cast the value.');
  end if;
end $$;

-- The type of the payloads that a subscriber gets, which its transformation may change; null if the
-- queue has no such consumer.
create or replace function pgaq_oracle.type_received_by(q pgaq_oracle.queue, consumer text)
returns regtype language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  transforms boolean;
begin
  -- The caller could forge `q`, so only its name is trusted with the catalog.
  select c.transformation is not null into transforms
  from pgaq_private.queues stored join pgaq_private.consumers c on c.queue_id = stored.id
  where stored.name = q.name and pgaq_private.may(stored.rights, 'dequeue')
    and c.name = consumer and c.address is null;
  if not found then
    perform pgaq_private.open_queue(q.name, 'dequeue');  -- It raises the usual lack of a right.
    return null;
  end if;
  return coalesce(
    case when transforms then (pgaq_oracle.transformation_for(q, consumer)).to_type end,
    q.payload_type);
end $$;
