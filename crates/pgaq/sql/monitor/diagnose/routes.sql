create or replace function pgaq_gate.diagnose_routes() returns setof pgaq_gate.finding
language sql as $$
  select 'critical', 'route_' || p.state, p.queue, p.name,
    format('The route from "%s" to "%s" %s', p.queue, p.name, case p.state when 'failing' then 'is failing' else 'has diverged' end)
      || coalesce(': ' || pgaq_gate.in_brief(p.last_error), '.'),
    case p.state
      when 'failing' then 'Mend the destination or the link. The daemon keeps trying, and no message is lost.'
      else 'One end was restored or cloned. Compare the two, then resume with `pgaq route resync`.' end
  from pgaq.propagations p where p.state in ('failing', 'diverged')
$$;
