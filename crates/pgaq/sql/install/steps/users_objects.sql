-- What users have built on pgaq, or beside it, comes through an upgrade or stops it.

-- The objects that use something stale, and are not stale themselves. A view stands for its query.
create function pgaq_private.installer_users_of_stale()
returns table (catalog oid, oid oid, used text) language sql as $$
  select distinct dependent.*, stale.signature
  from pgaq_private.installer_found stale
    join pg_depend d
      on (d.refclassid, d.refobjid, d.deptype) = (stale.catalog, stale.oid, 'n')
    left join pg_rewrite r
      on d.classid = 'pg_rewrite'::regclass and r.oid = d.objid and r.rulename = '_RETURN',
    lateral (
      select case when r.oid is null then d.classid else 'pg_class'::regclass::oid end,
        coalesce(r.ev_class, d.objid)) dependent (catalog, oid)
  where stale.is_stale and (dependent.catalog, dependent.oid) not in (
    select f.catalog, f.oid from pgaq_private.installer_found f where f.is_stale)
$$;

-- Their text is taken while the stale objects still have their names.
create function pgaq_private.installer_note_dependents() returns void
language sql as $$
  with dependents as (select catalog, oid from pgaq_private.installer_users_of_stale())
  insert into pgaq_private.installer_dependents
  select tableoid, oid, relowner, format('create or replace view %s %s as %s', oid::regclass,
    'with (' || array_to_string(reloptions, ', ') || ')', pg_get_viewdef(oid))
  from pg_class where relkind = 'v' and (tableoid, oid) in (table dependents)
  union all
  select tableoid, oid, proowner, pg_get_functiondef(oid)
  from pg_proc where prokind in ('f', 'p') and (tableoid, oid) in (table dependents)
$$;

-- Defining a view or function again, in the same words, binds it to the new functions.
create function pgaq_private.installer_carry_over_dependents() returns void
language plpgsql as $$
declare
  dependent pgaq_private.installer_dependents;
  reasons jsonb := '{}';
  stranded text;
begin
  for dependent in
    select * from pgaq_private.installer_dependents
    where (catalog, oid) in (select catalog, oid from pgaq_private.installer_users_of_stale())
  loop
    begin
      perform pgaq_private.installer_execute_as(dependent.owner, dependent.definition);
    exception when syntax_error_or_access_rule_violation or feature_not_supported then
      reasons := reasons || jsonb_build_object(dependent.oid, sqlerrm);
    end;
  end loop;

  select string_agg(
    format('%s uses %s%s', pg_describe_object(catalog, oid, 0), used,
      ' (' || (reasons ->> oid::text) || ')'),
    '; ' order by oid, used)
  into stranded from pgaq_private.installer_users_of_stale();
  if stranded is not null then
    raise exception 'the upgrade has changed nothing, as it must replace what is in use: %',
      stranded
      using errcode = 'dependent_objects_still_exist',
        hint = 'Drop each of these, upgrade, and create it again. A view or function is carried '
          'over by itself if the role that upgrades is a member of its owner.';
  end if;
end $$;

-- A user's function must be neither overwritten by one of pgaq's nor confused with a new one.
create function pgaq_private.installer_refuse_name_clashes() returns void
language plpgsql as $$
declare
  clashing constant text := (
    select string_agg(distinct theirs.signature, ', ')
    from pgaq_private.installer_found theirs
      join pgaq_private.installer_objects o on (o.kind, o.family) = (theirs.kind, theirs.family)
    where theirs.kind = 'routine' and not theirs.is_ours and case
      when o.oid = theirs.oid then o.writer <> theirs.writer
      else o.oid not in (select oid from pgaq_private.installer_found where kind = 'routine')
        and pgaq_private.installer_clash(
          o.input_types, o.required_inputs, theirs.input_types, theirs.required_inputs) end);
begin
  if clashing is not null then
    raise exception 'the install has changed nothing, as pgaq needs the name of your %', clashing
      using errcode = 'duplicate_function', hint = 'Rename it, or move it to another schema.';
  end if;
end $$;
