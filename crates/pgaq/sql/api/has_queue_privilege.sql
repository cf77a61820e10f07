create or replace function pgaq.has_queue_privilege(queue text, privilege text) returns boolean
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
  if privilege is distinct from 'any' then
    perform pgaq_private.check_privilege(privilege);
  end if;
  return coalesce(
    (select pgaq_private.may(rights, privilege) from pgaq_private.queues where name = queue),
    false);
end $$;

comment on function pgaq.has_queue_privilege is $doc$
Says whether the caller has the right `enqueue`, `dequeue`, `manage` or `any` on a queue.

It is false for a queue that does not exist.
$doc$;
