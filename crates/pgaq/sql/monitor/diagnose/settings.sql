-- The findings fsync_off and autovacuum_off: settings of the server that break pgaq's promises.
create or replace function pgaq_gate.diagnose_settings()
returns setof pgaq_gate.finding language sql as $$
  select severity, setting || '_off', null, null,
    format('The server runs with %s off: %s.', setting, harm),
    format('Set %s = on in its configuration, and reload.', setting)
  from (values
    ('critical', 'fsync', 'a power cut can lose or corrupt committed messages'),
    ('warning', 'autovacuum', 'queue tables grow without end')
  ) needed (severity, setting, harm)
  where current_setting(setting) = 'off'
$$;
