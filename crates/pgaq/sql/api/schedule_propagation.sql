create or replace function pgaq.schedule_propagation(
  queue text, link text default null, to_queue text default null, to_consumer text default null, start_at timestamptz default null,
  duration interval default null, every interval default null, next_window text default null, latency interval default '0'
) returns void language sql as $$
  select pgaq_gate.add_route_schedule(queue, link, to_queue, to_consumer);
  select pgaq.alter_propagation_schedule(queue, link, to_queue, to_consumer, start_at, duration, every, next_window, latency);
$$;
comment on function pgaq.schedule_propagation is 'Says when one route runs, or every route of a queue behind one link';

create or replace function pgaq_gate.add_route_schedule(queue text, link text, to_queue text, to_consumer text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
begin
  if not q.multiple_consumers then
    raise exception 'queue "%" has a single consumer, so it has no routes to schedule', queue
      using errcode = 'AQ015', hint = 'Create it with multiple_consumers => true.';
  end if;
  perform pgaq_private.check_name('destination queue', to_queue) where to_queue is not null or to_consumer is not null;
  perform pgaq_private.check_name('consumer', to_consumer) where to_consumer is not null;
  insert into pgaq_private.route_schedules (queue_id, link_id, to_queue, to_consumer, start_at, window_start)
  values (q.id, (pgaq_private.link_named(link)).id, to_queue, to_consumer, statement_timestamp(), statement_timestamp()) on conflict do nothing;
  if not found then
    raise exception 'queue "%" already has a schedule for %', queue, pgaq_private.scope_in_words(link, to_queue, to_consumer)
      using errcode = 'AQ108', hint = 'Change it with pgaq.alter_propagation_schedule.';
  end if;
  perform pgaq_private.arm_routes(q);
end $$;
