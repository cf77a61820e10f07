-- Finding the functions and views that this release does not have, and retiring them.

create function pgaq_private.installer_note_objects() returns void
language sql as $$
  insert into pgaq_private.installer_found
  select *, (catalog, oid) in (select catalog, oid from pgaq_private.installer_our_objects()), false
  from pgaq_private.installer_objects;
  analyze pgaq_private.installer_found;
$$;

-- Frees an object's name. It keeps its identity, so whatever is using it goes on working.
create function pgaq_private.installer_set_aside(object pgaq_private.installer_found) returns void
language plpgsql as $$
declare
  aside constant text := 'retired_' || object.oid;
begin
  if object.name !~ '^retired_\d+$' then  -- unless an earlier upgrade has done so
    execute format('alter %s %s rename to %I', object.kind, object.signature, aside);
    execute format('alter %s %s set schema pgaq_private', object.kind,
      pgaq_private.installer_current_signature(object));
  end if;
end $$;

create function pgaq_private.installer_current_signature(object pgaq_private.installer_found)
returns text language sql as $$
  select case object.kind
    when 'view' then object.oid::regclass::text else object.oid::regprocedure::text end
$$;

-- Loads this release with the old one out of the way, notes what that makes, and undoes it.
-- The models stand for their copies.
create function pgaq_private.installer_find_stale() returns void
language plpgsql as $$
declare
  wanted pgaq_private.installer_objects[];
begin
  -- What an earlier upgrade retired is judged afresh, as this release may have it again.
  delete from pgaq_private.retired_functions;
  begin
    perform pgaq_private.installer_set_aside(f) from pgaq_private.installer_found f
    where f.is_ours and not f.is_copy;
    perform pgaq_private.installer_load_definitions();
    perform pgaq_private.installer_generate(with_copies => false);
    wanted := array(
      select o from pgaq_private.installer_objects o
      where (catalog, oid) not in (select catalog, oid from pgaq_private.installer_found));
    raise sqlstate 'AQUND';
  exception when sqlstate 'AQUND' then  -- a variable outlasts the rollback
    insert into pgaq_private.installer_wanted select * from unnest(wanted);
  end;
  analyze pgaq_private.installer_wanted;

  update pgaq_private.installer_found f set is_stale = true
  where f.is_ours and not exists (
    select from pgaq_private.installer_wanted w
    where (w.kind, w.family) = (f.kind, f.family) and case f.kind
      when 'view' then starts_with(w.shape, f.shape)  -- it may gain columns
      else w.shape = f.shape and w.required_inputs <= f.required_inputs end);
end $$;

-- Copies can be thousands, and each one moved takes a lock. So those stay whose name is not needed.
create function pgaq_private.installer_make_way() returns void
language sql as $$
  select pgaq_private.installer_set_aside(f) from pgaq_private.installer_found f
  where f.is_stale
    and (not f.is_copy or f.family in (select family from pgaq_private.installer_wanted))
$$;

-- CREATE OR REPLACE keeps a comment that this release may not have. The Oracle layer's marks stay.
create function pgaq_private.installer_clear_comments() returns void
language plpgsql as $$
declare
  object record;
begin
  for object in
    select f.kind, f.signature from pgaq_private.installer_found f
      join pg_description d on (d.classoid, d.objoid, d.objsubid) = (f.catalog, f.oid, 0)
    where f.is_ours and not f.is_stale
      and not starts_with(d.description, 'pgaq: Oracle''s view of ')
  loop
    execute format('comment on %s %s is null', object.kind, object.signature);
  end loop;
end $$;

-- A call that is waiting for this upgrade has begun in an old function, and will go on to call old
-- private functions by name. So each gets its name back, unless a new one would answer that call.
-- sweep.sql drops them all later. No query is using a view, so stale views go at once.
create function pgaq_private.installer_retire_stale() returns void
language plpgsql as $$
declare
  views constant text := (
    select string_agg(oid::regclass::text, ', ') from pgaq_private.installer_found
    where is_stale and kind = 'view');
  old pgaq_private.installer_found;
begin
  -- With the catalog empty, the copies have been dropped already.
  delete from pgaq_private.installer_found
  where kind = 'routine' and oid not in (select oid from pg_proc);
  if views is not null then
    execute 'drop view ' || views;
  end if;

  for old in
    select * from pgaq_private.installer_found f
    where f.is_stale and f.kind = 'routine' and f.is_private
      and f.signature <> f.oid::regprocedure::text
      and not exists (
        select from pgaq_private.installer_wanted w
        where w.family = f.family and w.kind = f.kind and pgaq_private.installer_clash(
          w.input_types, w.required_inputs, f.input_types, f.required_inputs))
  loop
    execute format('alter routine %s set schema %I', old.oid::regprocedure, old.schema);
    execute format('alter routine %s rename to %I', old.oid::regprocedure, old.name);
  end loop;

  insert into pgaq_private.retired_functions (signature)
  select oid::regprocedure::text from pgaq_private.installer_found
  where is_stale and kind = 'routine';
end $$;
