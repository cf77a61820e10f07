-- The findings route_failing, route_diverged and route_full. The others need the counts.
create or replace function pgaq_gate.diagnose_routes()
returns setof pgaq_gate.finding language sql as $$
  select 'critical', 'route_' || p.state, p.queue, p.name,
    format('The route from "%s" to "%s" %s', p.queue, p.name, trouble.problem)
      || coalesce(': ' || pgaq_gate.in_brief(p.last_error), '.'),
    trouble.remedy
  from pgaq.propagations p join (values
    ('failing', 'is failing',
      'Mend the destination or the link. The daemon keeps trying, and no message is lost.'),
    ('diverged', 'has diverged',
      'One end was restored or cloned. Compare the two, then resume with `pgaq route resync`.')
  ) trouble (state, problem, remedy) using (state)
  union all
  select 'warning', 'route_full', p.queue, p.name,
    format('The route from "%s" to "%s" waits, because the ring "%s" is full.',
      p.queue, p.name, p.to_queue),
    'Start or speed up that ring''s readers, or resize it. No message is lost.'
  from pgaq.propagations p where p.waits_for_room
$$;
