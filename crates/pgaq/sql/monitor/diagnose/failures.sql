-- The finding unstored_failures: many messages have failed, and nothing has committed since that
-- could store their counts. A daemon that runs does so within seconds.
create or replace function pgaq_gate.diagnose_failures() returns setof pgaq_gate.finding
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  longest_silence constant interval := interval '1 minute';
  lanes constant int[] := pgaq_private.lanes_with_notes();
begin
  if pg_is_in_recovery()
    or exists (select from pgaq.daemons where seen_at > clock_timestamp() - longest_silence)
  then
    return;
  end if;
  return query
    select 'warning', 'unstored_failures', q.name::text, c.name,
      format('At least %s messages have failed, and no transaction has committed since to store '
        'that. Their retries wait until one does.', u.rows),
      'Start `pgaq run` on this database. Or have the consumers call pgaq.record_failure after a '
        'rollback, or commit after an empty dequeue.'
    from pgaq_private.queues q, pgaq_private.consumers_of(q) c,
      lateral (select pgaq_store.count_unstored_failures(q, c.lane)
               where c.lane = any(lanes) offset 0) u (rows)
    where pgaq_private.may(q.rights, 'any') and u.rows > 0;
end $$;
