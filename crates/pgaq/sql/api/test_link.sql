create or replace function pgaq.test_link(name text) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.require_owner('test a link');
  return (pgaq_private.far_shapes(pgaq_private.link_named(coalesce(name, '')))).via;
end $$;
comment on function pgaq.test_link is 'Raises an error unless pgaq answers behind a link; says who asked, dblink or a daemon';

-- Whether a daemon has been heard from lately.
create or replace function pgaq_private.daemon_runs() returns boolean
language sql as $$ select exists (select from pgaq_gate.daemons() where seen_at > clock_timestamp() - interval '30 seconds') $$;

-- A link once a running daemon has looked through it anew, so that a link or a far queue that was
-- made a moment ago is known; or as it is after 10 seconds. One look serves a whole statement.
create or replace function pgaq_private.link_after_a_look(l pgaq_private.links) returns pgaq_private.links
language plpgsql as $$
declare
  asked_at constant timestamptz := greatest(statement_timestamp(), transaction_timestamp());
  deadline constant timestamptz := clock_timestamp() + interval '10 seconds';
begin
  while (l.checked_at >= asked_at) is not true and clock_timestamp() < deadline
    and current_setting('transaction_isolation') = 'read committed' and pgaq_private.daemon_runs()
  loop
    perform pg_sleep(0.05);
    l := pgaq_private.link_named(l.name);
  end loop;
  return l;
end $$;
