-- Rights on one queue are pgaq's own. A system privilege is that right on every queue.

create or replace procedure dbms_aqadm.grant_queue_privilege(
  privilege text, queue_name text, grantee text, grant_option boolean default false
) language plpgsql as $$
begin
  if grant_option then
    perform pgaq_oracle.unsupported(queue_name, 'grant_option',
      'Only the owner of pgaq grants rights: pass false.');
  end if;
  perform pgaq.grant_queue(
    (pgaq_oracle.open_queue(queue_name)).name, pgaq_oracle.role_of(grantee), native_right)
  from pgaq_oracle.queue_rights(privilege) native_right;
end $$;

create or replace procedure dbms_aqadm.revoke_queue_privilege(
  privilege text, queue_name text, grantee text
) language plpgsql as $$
begin
  perform pgaq.revoke_queue(
    (pgaq_oracle.open_queue(queue_name)).name, pgaq_oracle.role_of(grantee), native_right)
  from pgaq_oracle.queue_rights(privilege) native_right;
end $$;

create or replace procedure dbms_aqadm.grant_system_privilege(
  privilege text, grantee text, admin_option boolean default false
) language sql as $$
  select pgaq_oracle.set_system_privilege(privilege, grantee, true, admin_option)
$$;

create or replace procedure dbms_aqadm.revoke_system_privilege(privilege text, grantee text)
language sql as $$
  select pgaq_oracle.set_system_privilege(privilege, grantee, false, false)
$$;

-- Obsolete in Oracle too: whoever has a right on a queue may use the types. It checks only that the
-- role exists.
create or replace procedure dbms_aqadm.grant_type_access(user_name text)
language sql as $$
  select quote_ident(pgaq_oracle.fold(user_name))::regrole
$$;

-- Grants or revokes a right on every queue, and notes it for those that dbms_aqadm makes later.
create or replace function pgaq_oracle.set_system_privilege(
  privilege text, grantee text, granted boolean, admin_option boolean
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  role constant text := pgaq_oracle.role_of(grantee);
  native_right constant text := pgaq_oracle.native_rights(privilege,
    '{"ENQUEUE_ANY": ["enqueue"], "DEQUEUE_ANY": ["dequeue"], "MANAGE_ANY": ["manage"]}');
begin
  perform pgaq_private.require_owner('change a system privilege');
  if pg_has_role(role, current_user, 'usage') then
    return;  -- An owner has every right, and keeps it.
  elsif admin_option then
    perform pgaq_oracle.unsupported(grantee, 'admin_option',
      'Only the owner of pgaq grants rights: pass false.');
  end if;

  perform pgaq_oracle.lock_system_privileges();
  delete from pgaq_oracle.system_privileges p
  where p.grantee = quote_ident(role)::regrole and p.privilege = native_right;
  if granted then
    insert into pgaq_oracle.system_privileges values (quote_ident(role)::regrole, native_right);
    perform pgaq.grant_queue(name, role, native_right) from pgaq_private.queues;
  else
    perform pgaq.revoke_queue(name, role, native_right) from pgaq_private.queues;
  end if;
end $$;

-- A change of privilege reads the queues, and a new queue reads the privileges. Each calls this
-- first, so the second waits for the first, and raises 40001 if its snapshot would miss it.
create or replace function pgaq_oracle.lock_system_privileges()
returns void language sql as $$
  select pgaq_private.lock_catalog();
  insert into pgaq_oracle.system_privileges_lock values (true)
  on conflict (the_row) do update set the_row = true;
$$;

create or replace function pgaq_oracle.queue_rights(privilege text)
returns setof text language sql immutable as $$
  select pgaq_oracle.native_rights(privilege,
    '{"ENQUEUE": ["enqueue"], "DEQUEUE": ["dequeue"], "ALL": ["enqueue", "dequeue"]}')
$$;

-- The rights of pgaq that a privilege stands for. `choices` maps each privilege that the calling
-- procedure takes to its rights.
create or replace function pgaq_oracle.native_rights(privilege text, choices jsonb)
returns setof text language plpgsql immutable as $$
begin
  if choices ? upper(privilege) is not true then
    raise exception '% is not a privilege here', privilege
      using errcode = 'AQ006',
        hint = 'Use one of ' || (select string_agg(key, ', ') from jsonb_each(choices)) || '.';
  end if;
  return query select jsonb_array_elements_text(choices -> upper(privilege));
end $$;

create or replace function pgaq_oracle.role_of(grantee text)
returns text language plpgsql as $$
begin
  if pgaq_oracle.fold(grantee) = 'public' then
    perform pgaq_oracle.unsupported(grantee, 'a right for everybody',
      'Give it to a role, and grant that role to its users.');
  end if;
  return pgaq_oracle.fold(grantee);
end $$;
