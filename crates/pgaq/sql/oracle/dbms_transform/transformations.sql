-- A transformation is a named expression from one payload type to another. It is kept as written,
-- and as translated into an expression over `payload` that gives jsonb.

create or replace procedure dbms_transform.create_transformation(
  schema text, name text, from_schema text, from_type text, to_schema text, to_type text,
  transformation text default null
) language plpgsql as $$
declare
  t pgaq_oracle.transformations;
begin
  t.name := pgaq_oracle.bare_name(name);
  t.owner := pgaq_oracle.fold(schema);
  t.from_type := pgaq_oracle.payload_type(concat_ws('.', from_schema, from_type));
  t.to_type := pgaq_oracle.payload_type(concat_ws('.', to_schema, to_type));
  if 'bytea'::regtype in (t.from_type, t.to_type) or transformation is null then
    perform pgaq_oracle.unsupported(name,
      'a transformation of RAW, or one built attribute by attribute',
      'Give one expression over source.user_data.');
  elsif exists (select from sys.all_transformations a where a.name = pgaq_oracle.shown(t.name)) then
    perform pgaq_oracle.fail(24184, format('transformation %s already exists', name),
      'Change it with dbms_transform.modify_transformation.');
  end if;
  perform pgaq_oracle.record_transformation(t);
  call dbms_transform.modify_transformation(schema, name, 0, transformation);
end $$;

-- Attribute number 0 stands for the whole payload.
create or replace procedure dbms_transform.modify_transformation(
  schema text, name text, attribute_number numeric, transformation text
) language plpgsql as $$
declare
  t pgaq_oracle.transformations := pgaq_oracle.transformation(name);
  expression text;
  parsed refcursor;  -- A cursor takes a single statement, so the text cannot add another.
  subscriber record;
begin
  if attribute_number <> 0 or transformation is null then
    perform pgaq_oracle.unsupported(name, 'a transformation built attribute by attribute',
      'Pass attribute_number 0 and one expression for the whole.');
  end if;

  -- 1. Translate it. The line break ends a comment that the expression may end in.
  expression := pgaq_oracle.translate(name, transformation, t.from_type, 'source');
  t.written := transformation;
  t.translated := case t.to_type
    when 'pgaq_oracle.xml_payload'::regtype
      then format(e'pg_catalog.jsonb_build_object(''xml'', (%s\n)::text)', expression)
    else format(e'pg_catalog.to_jsonb((%s\n)::%s)', expression, t.to_type)
  end;

  -- 2. Have PostgreSQL parse it, and keep it.
  open parsed for execute
    format('select %s from (select null::jsonb) m (payload) where false', t.translated);
  close parsed;
  perform pgaq_oracle.record_transformation(t);

  -- 3. pgaq keeps a copy with each subscriber that uses it.
  for subscriber in
    select * from pgaq_oracle.subscriptions s where s.transformation_name = t.name
  loop
    perform pgaq.alter_subscriber(
      subscriber.native_queue, subscriber.native_name, subscriber.native_rule, t.translated);
    perform pgaq_oracle.record_subscriber(
      subscriber.native_queue, subscriber.native_name, subscriber.rule, t.name);
  end loop;
end $$;

create or replace procedure dbms_transform.drop_transformation(schema text, name text)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  native_name constant text := (pgaq_oracle.transformation(name)).name;
begin
  perform pgaq_private.require_owner('drop a transformation');
  if exists (select from pgaq_oracle.subscribers s where s.transformation = native_name) then
    raise exception 'transformation % is in use', name
      using errcode = 'AQ010', hint = 'user_queue_subscribers shows by whom.';
  end if;
  delete from pgaq_oracle.transformations t where t.name = native_name;
end $$;

-- Only pgaq's owner writes transformations, since others run them with their own rights.
create or replace function pgaq_oracle.record_transformation(t pgaq_oracle.transformations)
returns void language sql security definer set search_path = pg_catalog, pg_temp as $$
  select pgaq_private.require_owner('change a transformation');
  insert into pgaq_oracle.transformations select (t).*
  on conflict (name) do update set written = excluded.written, translated = excluded.translated;
$$;
