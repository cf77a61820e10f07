create or replace function pgaq.grant_queue(queue text, role text, privilege text) returns void
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select pgaq_private.admit_role(pgaq_private.change_right('grant %s on %s to %s', queue, role, privilege))
$$;
comment on function pgaq.grant_queue is 'Gives a role the right enqueue, dequeue or manage on a queue';
