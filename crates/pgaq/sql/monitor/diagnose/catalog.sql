-- The finding stray_rights: privileges that pgaq.grant_queue did not give. Only an owner is told.
create or replace function pgaq_gate.diagnose_rights() returns setof pgaq_gate.finding
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  return query
    select 'warning', 'stray_rights', s.queue, null::text,
      case
        when s.queue is null then format(
          'Role %s has privileges on %s of pgaq''s own objects, such as %s.',
          role, count(distinct s.name), min(s.name))
        else format(
          'Role %s has rights on this queue (%s) that default privileges may have given it.', role,
          string_agg(r.privilege, ', ' order by r.privilege))
      end,
      concat(
        case when s.queue is not null then 'Confirm any that it needs with pgaq.grant_queue. ' end,
        format('To revoke the stray ones: select pgaq.revoke_stray_rights(%L);', role))
    from pgaq_private.stray_rights() s
      left join unnest('{enqueue,dequeue,manage}'::text[]) r (privilege)
        on upper(pgaq_private.table_privilege_for(r.privilege)) = s.privilege_type,
      pgaq_private.grantee_in_sql(s.grantee) role
    where pgaq_private.is_owner()
    group by role, s.queue;
end $$;

-- The finding payload_type_dropped: a queue that can take no more messages.
create or replace function pgaq_gate.diagnose_payload_types() returns setof pgaq_gate.finding
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  return query
    select 'critical', 'payload_type_dropped', q.name::text collate "default", null::text,
      'Its payload type has been dropped, so every enqueue fails.',
      format('Create the type again, and call pgaq.create_%s with its name as payload_type and '
        'if_not_exists => true. Or drop the %1$s.', q.kind)
    from pgaq_private.queues q
    where q.kind <> 'exception' and pgaq_gate.is_dropped(q.payload_type)
      and pgaq_private.may(q.rights, 'any');
end $$;

-- The finding too_many_relations. pg_dump keeps a lock on each table, view and sequence until it
-- ends, and each queue has a view and a sequence. The server has room for somewhat more locks than
-- its settings promise, so this warns before a dump fails.
create or replace function pgaq_gate.diagnose_dump() returns setof pgaq_gate.finding
language sql as $$
  select 'warning', 'too_many_relations', null, null,
    format('pg_dump would lock %s tables, views and sequences, and the server is only sure to have '
      'room for %s locks.', relations, per_connection * connections),
    format('Set max_locks_per_transaction = %s and restart the server, or drop unused queues.',
      2 * relations / connections)
  from (
    select count(*) as relations,
      current_setting('max_locks_per_transaction')::int as per_connection,
      current_setting('max_connections')::int + current_setting('max_prepared_transactions')::int
        as connections
    from pg_catalog.pg_class
    where relkind in ('r', 'p', 'v', 'm', 'S') and relpersistence <> 't'
      and relnamespace not in ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)) c
  where relations > per_connection * connections
$$;
