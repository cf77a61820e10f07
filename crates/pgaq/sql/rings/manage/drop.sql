create or replace function pgaq_private.ring_drop(q pgaq_private.queues) returns void
language plpgsql as $$
declare
  r pgaq_private.rings;
begin
  perform pgaq_private.before_dropping_messages(q, null);
  perform pg_advisory_xact_lock(pgaq_private.lock_class('ring'), q.id);
  perform pgaq_private.ring_drop_reader(lane) from pgaq_private.ring_readers where ring_id = q.id;
  delete from pgaq_private.rings where id = q.id returning * into r;
  perform pgaq_private.drop_store_functions('r', r.id);
  -- IF EXISTS, so that a damaged ring can be dropped.
  execute format('drop table if exists %1$s; '
    'drop sequence if exists pgaq_store.r%2$s_allowance, pgaq_store.r%2$s_switched, pgaq_store.r%2$s_warned, %3$s',
    (select string_agg(relation, ', ') from pgaq_private.ring_parts(r)), r.id,
    (select string_agg(pgaq_private.ring_table(r.id, 'emptier', segment), ', ') from generate_series(0, 5) segment));
end $$;
