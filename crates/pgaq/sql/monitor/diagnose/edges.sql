-- The findings edge_silent, edge_failing and edge_diverged.
create or replace function pgaq_gate.diagnose_edges(max_silence interval)
returns setof pgaq_gate.finding language sql as $$
  select trouble.severity, trouble.finding, e.queue, e.consumer,
    format('Edge "%s" of "%s" %s', e.name, e.queue, trouble.problem), trouble.remedy
  from pgaq_gate.edges() e, lateral (values
    (e.heard_at < now() - max_silence, 'warning', 'edge_silent',
      'was last heard ' || pgaq_gate.in_words(now() - e.heard_at) || ' ago.',
      'Check the device, its line and its `pgaq run`. If it is retired, call pgaq.forget_edge.'),
    (e.state = 'failing', 'critical', 'edge_failing',
      'is failing: ' || pgaq_gate.in_brief(e.error),
      'Mend the cause. The edge keeps trying, and no message is lost.'),
    (e.state = 'diverged', 'critical', 'edge_diverged',
      'has diverged: ' || pgaq_gate.in_brief(e.error),
      'Its file or this server was restored or copied. Run `pgaq route resync` on the device.')
  ) trouble (is_there, severity, finding, problem, remedy)
  where trouble.is_there
$$;
