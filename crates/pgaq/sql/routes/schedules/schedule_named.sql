-- The schedule with exactly this scope, locked for a change; or an error.
create or replace function pgaq_private.schedule_named(
  q pgaq_private.queues, link text, to_queue text, to_consumer text
) returns pgaq_private.route_schedules language plpgsql as $$
#variable_conflict use_variable
declare
  l constant pgaq_private.links := pgaq_private.link_named(link);
  named pgaq_private.route_schedules;
begin
  select * into named from pgaq_private.route_schedules s
  where s.queue_id = q.id
    and (s.link_id, s.to_queue, s.to_consumer) is not distinct from (l.id, to_queue, to_consumer)
  for no key update;
  if not found then
    raise exception 'queue "%" has no schedule for %',
      q.name, pgaq_private.scope_in_words(link, to_queue, to_consumer)
      using errcode = 'AQ107',
        hint = 'pgaq.propagation_schedules lists them, and pgaq.schedule_propagation makes one.';
  end if;
  return named;
end $$;

-- A schedule's scope for an error, such as: every queue behind link "hq".
create or replace function pgaq_private.scope_in_words(link text, to_queue text, to_consumer text)
returns text language sql stable as $$
  select concat(
    'consumer "' || to_consumer || '" of ',
    coalesce('queue "' || to_queue || '"', 'every queue'),
    coalesce(' behind link "' || link || '"', ' in this database'))
$$;
