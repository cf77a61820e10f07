-- Lets the ordinary role `app` work whatever queue this database has, as each one's guide says to.
do $$
declare
  schema name;
begin
  if to_regnamespace('pgaq') is not null then
    perform pgaq.grant_queue(name, 'app', privilege)
    from pgaq.queues, unnest('{enqueue,dequeue}'::text[]) privilege where kind <> 'exception';
  end if;
  if to_regnamespace('pgque') is not null then
    grant pgque_reader, pgque_writer to app;
  end if;
  for schema in select nspname from pg_namespace where nspname in ('public', 'pgmq', 'pgq') loop
    execute format('grant usage on schema %1$I to app; grant all on all tables in schema %1$I to app;
      grant all on all sequences in schema %1$I to app; grant all on all functions in schema %1$I to app', schema);
  end loop;
end $$;
