-- The findings route_failing and route_diverged. The finding route_behind comes from the counts.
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
$$;
