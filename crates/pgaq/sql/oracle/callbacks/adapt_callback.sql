-- The name of a procedure that the daemon can call in place of an Oracle callback, made if need be.
-- Each callback has its own, since PostgreSQL forbids COMMIT under a dynamic CALL. An adapter runs
-- with its caller's rights.
create or replace function pgaq_oracle.adapt_callback(queue text, callback regprocedure)
returns text language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  p constant pg_proc := (select p from pg_proc p where oid = callback);
  adapter constant text := 'pgaq_oracle.callback_' || md5(callback::text);
  -- Oracle passes the payload itself only from a queue of RAW.
  raw_payload constant text := 'case when message.payload is null then message.bytes end';
  takes_raw constant boolean := p.proargtypes[3] = 'bytea'::regtype;
  body constant text := format($body$
    declare
      reginfo constant sys.aq$_reg_info := jsonb_populate_record(null::sys.aq$_reg_info, context);
      descr constant sys.aq$_descriptor := pgaq_oracle.descriptor(message, context);
    begin
      call %s.%I(reginfo.context, reginfo, descr, %s, coalesce(length(%s), 0));
    end $body$,
    p.pronamespace::regnamespace, p.proname,
    case when takes_raw then raw_payload else 'null' end, raw_payload);
begin
  perform pgaq_private.open_queue(queue, 'dequeue');
  if to_regproc(adapter) is null then
    execute format(
      'create procedure %s(message pgaq.message, context jsonb) language plpgsql as %L',
      adapter, body);
    execute format('revoke all on procedure %s from public', adapter);
    perform pgaq_private.revoke_defaults('routine', adapter);
    perform pgaq_private.readmit_roles();
  end if;
  return adapter;
end $$;

-- What Oracle tells a callback of a message. Stored adapters call this by name.
create or replace function pgaq_oracle.descriptor(message pgaq.message, context jsonb)
returns sys.aq$_descriptor language sql stable as $$
  select row(
    context ->> 'queue_name',
    context ->> 'consumer_name',
    pgaq_oracle.msgid(message.id, message.original_id, message.headers),
    jsonb_populate_record(
      null::sys.msg_prop_t, to_jsonb(pgaq_oracle.properties_of(message, dbms_aq.ready())))
  )::sys.aq$_descriptor
$$;
